"""Reading a directory that an agent wrote into git's index, without running anything in it."""

import os
import re
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import translate
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from projects.repository.git import Git
from projects.repository.git.command import join_records
from runs.workspace.files import delete, is_directory, is_stored_as_file

SUBMODULE_MODE = "160000"
CACHED = "H"

CACHES = (
    "*.egg-info", "*.pyc", ".DS_Store", ".coverage", ".eslintcache", ".gradle", ".hypothesis",
    ".mypy_cache", ".nox", ".nyc_output", ".parcel-cache", ".pytest_cache", ".ruff_cache", ".tox",
    ".turbo", ".venv", "__pycache__", "node_modules",
)  # fmt: skip
CACHE_NAME = re.compile("|".join(map(translate, CACHES)))
# A virtualenv or a build cache under any name, such as Cargo's target/, holds one of these.
CACHE_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")

# What the owner chose for their own checkout must not hide a change in this one.
SETTINGS = {
    "core.checkStat": "default",
    "core.fileMode": "true",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "core.symlinks": "true",
    "core.trustctime": "true",
    "core.untrackedCache": "false",
}


def guarded_git(git_directory: Path, path: Path) -> Git:
    """Git for a tree that an agent can write: it ignores the `.git` there and runs no filter.

    The agent's `.gitattributes` chooses the filter, and the filter's command may be a script
    in the tree.
    """
    location = {"GIT_DIR": str(git_directory), "GIT_WORK_TREE": str(path)}
    keys = Git(path, environment=location).records("config", "-z", "--list", "--name-only")
    filters = {
        key: "false" if key.endswith(".required") else ""
        for key in keys
        if key.startswith("filter.")
    }
    return Git(path, SETTINGS | filters, location)


class State(NamedTuple):
    """The paths in the index. Those that are changed or gone are among the tracked."""

    tracked: list[str]
    changed: list[str]
    gone: list[str]
    submodules: list[str]


@dataclass(frozen=True)
class Contents:
    """The files of a worktree that count as its change."""

    git: Git
    kept_out: Collection[str]

    def untracked(self, *, ignored_too: bool = False) -> list[str]:
        """New files that count. A nested repository is one entry, which ends in a slash."""
        excludes = [f"--exclude={pattern}" for pattern in CACHES]
        excludes += [] if ignored_too else ["--exclude-standard"]
        paths = self.git.records("ls-files", "-z", "--others", *excludes)
        marked = {path.parent for path in map(PurePosixPath, paths) if path.name in CACHE_MARKERS}
        # A marker among tracked files does not turn their directory into a cache.
        caches = {str(cache) for cache in marked if not self.git.text("ls-files", "--", str(cache))}
        excluded = {*self.kept_out, *caches}
        return [
            path
            for path in paths
            if path.rstrip("/") not in excluded
            and excluded.isdisjoint(map(str, PurePosixPath(path).parents))
        ]

    def state(self) -> State:
        root, state = self.git.directory, State([], [], [], [])
        listing = self.git.records("ls-files", "-z", "-t", "--stage", "--cached", "--modified")
        for record in listing:
            summary, _, path = record.partition("\t")
            tag, mode, _ = summary.split(" ", 2)
            is_submodule = mode == SUBMODULE_MODE and is_directory(root, path)
            if tag == CACHED:  # If the file differs, it is listed again under another tag.
                (state.submodules if is_submodule else state.tracked).append(path)
            elif is_stored_as_file(root, path):
                state.changed.append(path)
            elif not is_submodule:
                state.gone.append(path)
        state.gone.extend(self._behind_links(state.tracked))
        return state

    def stage(self, paths: list[str]) -> None:
        self._update_index(["--add", "--replace"], paths)

    def unstage(self, paths: list[str]) -> None:
        self._update_index(["--force-remove"], paths)

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            delete(self.git.directory / name)
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (self.git.directory / parent).rmdir()

    def delete_untracked(self) -> None:
        # Deleting a stray .gitignore can bring more files to light.
        while strays := self.untracked():
            self.delete(strays)

    def make_readable(self) -> None:
        """Remove pipes, on which git would wait for ever, and undo permissions that shut it out."""
        pending = [str(self.git.directory)]
        while pending:
            directory = pending.pop()
            _allow(directory, os.R_OK | os.W_OK | os.X_OK)
            with os.scandir(directory) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        if not CACHE_NAME.match(entry.name):
                            pending.append(entry.path)
                    elif entry.is_file(follow_symlinks=False):
                        _allow(entry.path, os.R_OK)
                    elif Path(entry.path).is_fifo():
                        Path(entry.path).unlink()

    def _behind_links(self, paths: list[str]) -> list[str]:
        """Tracked files whose directory became a link, through which they may look unchanged."""
        directories = {path.rpartition("/")[0] for path in paths}
        root = self.git.directory
        linked = {name for name in directories if os.path.realpath(root / name) != str(root / name)}
        return [path for path in paths if path.rpartition("/")[0] in linked]

    def new_files(self) -> list[str]:
        """Untracked files, with those of nested repositories, such as a scaffolding tool makes."""
        placeholders: list[str] = []
        paths = self.untracked()
        # Git looks inside a nested repository only if the index has an entry under it.
        while nested := {f"{p}.agentweaver" for p in paths if p.endswith("/")} - {*placeholders}:
            blob = self.git.text("hash-object", "--stdin")
            entries = join_records(f"100644 {blob}\t{path}" for path in nested)
            self.git.run("update-index", "-z", "--index-info", stdin=entries)
            placeholders += nested
            paths = self.untracked()
        self.unstage(placeholders)
        return [path for path in paths if not path.endswith("/")]

    def _update_index(self, options: list[str], paths: list[str]) -> None:
        if paths:
            self.git.run("update-index", *options, "-z", "--stdin", stdin=join_records(paths))


def _allow(path: str, access: int) -> None:
    if not os.access(path, access):
        Path(path).chmod(stat.S_IMODE(Path(path).stat().st_mode) | access << 6)
