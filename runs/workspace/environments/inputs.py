"""The files of a commit that decide what setup leaves, and what a change does to them."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from projects.repository.git import Repository
from projects.repository.git.command import printable
from runs.workspace.changes import added_lines
from runs.workspace.environments.reads import Reads
from runs.workspace.git.trees import Listing, listing
from runs.workspace.manifests import manifests_in

# Packaging tools open these only to describe a package, so a change to one installs nothing.
METADATA = re.compile(
    r"""
      (README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|HISTORY|NEWS)
      (-[A-Z0-9]+)? (\.(md|rst|txt))?
    | (readme|licen[cs]e|changelog)\.(md|rst|txt) | license
    | \.(git|npm)ignore | \.gitattributes
    """,
    re.VERBOSE,
)
WORD = re.compile(r"[\w.@+/-]+")


@dataclass(frozen=True)
class Inputs:
    files: Mapping[str, str | None]
    """As setup found them. None is for one that was not there."""
    folders: Sequence[str] = ()
    """Setup read all that these held, so it would read a new file in them too."""
    kinds: Sequence[str] = ()
    """Likewise where it listed a folder and read each file of one kind, such as `src/*.ts`."""

    @classmethod
    def seen(
        cls, repository: Repository, commit: str, reads: Reads, known: Iterable[str]
    ) -> "Inputs":
        """What was read at `commit`, with the `known` paths and every dependency file."""
        entries = listing(repository.path, commit)
        opened = {_entry_of(path, entries) for path in reads.files} - {""}
        paths = {path for path in opened if not METADATA.fullmatch(PurePosixPath(path).name)}
        manifests, unread = {*manifests_in(repository.path, commit)}, entries.keys() - opened
        listed = reads.folders - {"."}
        kinds = {_kind(path) for path in paths - manifests if path.rpartition("/")[0] in listed}
        paths |= {*known, *manifests}
        return cls(
            files={path: entries.get(path) for path in sorted(paths)},
            folders=sorted((listed & folders_of(paths)) - folders_of(unread)),
            kinds=sorted(kinds - {*map(_kind, unread)}),
        )

    def changed_in(self, repository: Repository, commit: str) -> set[str]:
        entries = listing(repository.path, commit)
        candidates = {*self.files, *manifests_in(repository.path, commit)}
        inside, kinds = tuple(f"{folder}/" for folder in self.folders), {*self.kinds}
        if inside or kinds:
            candidates.update(
                path
                for path in entries
                if (path.startswith(inside) or _kind(path) in kinds)
                and not METADATA.fullmatch(PurePosixPath(path).name)
            )
        return {path for path in candidates if entries.get(path) != self.files.get(path)}


def named_in(commands: Iterable[str]) -> set[str]:
    """The words of the commands, any of which may be a path, now or in a later commit."""
    return {os.path.normpath(word) for command in commands for word in WORD.findall(command)}


def with_their_helpers(
    repository: Repository, base: str, commit: str, paths: Collection[str]
) -> set[str]:
    """These changed paths, and the other changed ones that their new lines name.

    A script that now calls a new one would fail without it.
    """
    before, after = listing(repository.path, base), listing(repository.path, commit)
    others = {path for path in after if after[path] != before.get(path)} - {*paths}
    if not others:
        return {*paths}
    words: dict[str, set[str]] = {}
    for path, _, line in added_lines(repository, base, commit):
        words.setdefault(path, set()).update(re.findall(r"[\w-]+", line))
    old_folders, found = folders_of(before), {*paths}
    while True:
        said = set().union(*(words.get(printable(path), ()) for path in found))
        named = {path for path in others - found if not said.isdisjoint(_names(path, old_folders))}
        if not named:
            return found
        found |= named


def _names(path: str, old_folders: Collection[str]) -> set[str]:
    """What another file may call it: its own name up to the dot, or that of a new folder."""
    file = PurePosixPath(path)
    new_folders = (folder.name for folder in file.parents if str(folder) not in old_folders)
    return {name.lstrip(".").partition(".")[0] for name in (file.name, *new_folders)}


def folders_of(paths: Iterable[str]) -> set[str]:
    direct = {path.rpartition("/")[0] for path in paths}
    return {str(folder) for each in direct for folder in PurePosixPath(each, "file").parents}


def _kind(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/*.{name.partition('.')[2]}"


def _entry_of(path: str, entries: Listing) -> str:
    """The path itself, or the submodule that holds it. Empty for a file that setup made."""
    return next((str(p) for p in PurePosixPath(path, "file").parents if str(p) in entries), "")
