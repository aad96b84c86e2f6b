"""Applying the filters of the user's own configuration, such as Git LFS and git-crypt.

Our git runs with every filter off. Here one at a time is turned on, for files that the saved
attributes give to it, and it runs among the user's files, never among an agent's.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from projects.repository.git import Git, GitError, Repository
from projects.repository.git.command import join_records
from projects.repository.git.credentials import for_checking_out

LFS = "lfs"
COMMANDS = ("clean", "smudge", "process")
_AT_THE_USERS = (
    'cd "$AGENTWEAVER_FILTER_FOLDER" || exit; '
    'export GIT_DIR="$AGENTWEAVER_FILTER_GIT" GIT_WORK_TREE="$PWD"; '
    "unset GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES; "
)
# Any other attribute may be `filter`, or a macro that stands for one.
_PLAIN_ATTRIBUTE = rb"""
    [-!]? (?: binary | conflict-marker-size | crlf | delta | diff | encoding | eol | export-ignore
      | export-subst | ident | lockable | merge | text | whitespace | working-tree-encoding
      | (?:gitlab|linguist)-[a-z-]+ ) (?: =[^ \t\r\0]* )?
"""
_PLAIN_LINE = re.compile(
    rb"""[ \t\r]*+ (?: \#[^\0]* | (?:<{7}|>{7})[ ][\w-]+ | (?!\[attr\]|") [^ \t\r\0]*
        (?: [ \t\r]++ %b )* ) [ \t\r]*"""
    % _PLAIN_ATTRIBUTE,
    re.VERBOSE,
)


class FilterFailed(Exception):
    """Its text says why, to an agent and to a person."""


def filter_rules(attributes: bytes) -> list[bytes]:
    """The lines of a `.gitattributes` that could bear on which filter a file gets."""
    lines = attributes.replace(b"\r\n", b"\n").split(b"\n")
    return [line for line in lines if not _PLAIN_LINE.fullmatch(line)]


def encrypts(name: str) -> bool:
    """Git-crypt, transcrypt and git-agecrypt all say so in the name of their filter."""
    return "crypt" in name


def commands_of(repository: Repository, name: str) -> dict[str, str]:
    """Empty if the user's git does not know the filter."""
    found = repository.configured(*(f"filter.{name}.{kind}" for kind in COMMANDS))
    return {key.rpartition(".")[2]: values[-1] for key, values in found.items() if values[-1]}


def by_filter(paths: Iterable[str], filters: Mapping[str, str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        if path in filters:
            groups[filters[path]].append(path)
    return groups


@dataclass(frozen=True)
class Filters:
    repository: Repository
    git: Git
    """From `guarded_git`. No change to a filter's rules gets into its index."""

    def saved(self, paths: Collection[str]) -> dict[str, str]:
        """The filter of each path that has one, by the attributes in the index."""
        return self._chosen(paths, "--cached")

    def written(self, paths: Collection[str]) -> dict[str, str]:
        """The same, by the attributes among the files."""
        return self._chosen(paths)

    def require_unchanged(self, paths: Collection[str], saved: Mapping[str, str]) -> None:
        """Git goes by the attributes among the files, even by those that it was told to ignore."""
        if self.written(paths) != saved:
            raise FilterFailed(
                "A `.gitattributes` in the worktree changes which files go through a git filter."
            )

    def clean(self, name: str, paths: list[str]) -> None:
        """Stage the files, all or none."""
        git = self._running(name)
        self._outwait(paths)
        try:
            git.run(
                "update-index", "--add", "--replace", "-z", "--stdin", stdin=join_records(paths)
            )
        except GitError as error:
            raise FilterFailed(f"The git filter `{name}` failed. {error.message}") from None

    def smudge(self, name: str, paths: list[str]) -> None:
        """Write the files from the index: as they are stored, if the filter cannot run."""
        command = ("checkout-index", "--force", "--index", "-z", "--stdin")
        for path in paths:  # Git passes over a file that looks up to date.
            (self.git.directory / path).unlink(missing_ok=True)
        try:
            self._running(name).run(*command, stdin=join_records(paths))
        except (FilterFailed, GitError):
            self.git.run(*command, stdin=join_records(paths))

    def smudge_in_place(self, name: str, paths: list[str], index: Path) -> None:
        """For files that will be compared with the index again."""
        self.smudge(name, paths)
        self._outwait(paths)
        os.utime(index)

    def content(self, name: str, path: str) -> bytes | None:
        """A file of the index as its owner sees it. None if the filter cannot run."""
        with suppress(FilterFailed, GitError):
            return self._running(name).run("cat-file", "--filters", f":0:{path}").stdout
        return None

    def _chosen(self, paths: Collection[str], *options: str) -> dict[str, str]:
        if not paths:
            return {}
        query = ("check-attr", *options, "-z", "--stdin", "filter")
        records = self.git.records(*query, stdin=join_records(paths))
        pairs = zip(records[::3], records[2::3], strict=True)
        return {path: name for path, name in pairs if name not in ("unspecified", "unset", "set")}

    def _running(self, name: str) -> Git:
        if not (commands := commands_of(self.repository, name)):
            raise FilterFailed(
                f"The git filter `{name}` is not set up in {self.repository.path}. "
                "Its owner has to install or unlock it there."
            )
        folder = self.repository.path
        if "process" in commands or any("%f" in command for command in commands.values()):
            # It is told each file's name, and under that name it must not find the user's copy.
            folder = self.repository.git_directory / "agentweaver-empty"
            folder.mkdir(exist_ok=True)
        prefix = f"filter.{name}."
        settings = {k: v for k, v in self.git.settings.items() if k != f"{prefix}process"}
        for kind, command in {"clean": "cat", "smudge": "cat", **commands}.items():
            settings[prefix + kind] = _AT_THE_USERS + command
        settings[f"{prefix}required"] = "true"  # Or git stores the file as it is when this fails.
        return replace(self.git, settings=settings).with_environment(
            AGENTWEAVER_FILTER_FOLDER=str(folder),
            AGENTWEAVER_FILTER_GIT=str(self.repository.git_directory),
            GIT_LFS_SKIP_DOWNLOAD_ERRORS="1",
            **(for_checking_out(self.repository.git_directory) if name == LFS else {}),
        )

    def _outwait(self, paths: list[str]) -> None:
        """Git compares a file as new as the index, in whole seconds, and would do so unfiltered."""
        newest = max((self.git.directory / path).lstat().st_mtime for path in paths)
        time.sleep(max(0, min(int(newest), int(time.time())) + 1.02 - time.time()))
