"""Writing a commit's files as its owner has them: through their filters, and with submodules."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from projects.repository.git import Git, GitError, Repository
from projects.repository.git.command import TreeEntry
from runs.workspace import files
from runs.workspace.git.contents import SUBMODULE_MODE, Contents, guarded_git
from runs.workspace.git.filters import FilterFailed, Filters, by_filter


def submodule_at(repository: Repository, path: str, commit: str) -> Repository | None:
    """The user's own copy of a submodule, if it has the commit. No address is ever read."""
    with suppress(GitError):
        if (repository.path / path / ".git").exists():
            theirs = Repository(repository.path / path)
            theirs.resolve(commit)
            return theirs
    return None


def has_submodules(index: Path) -> bool:
    """Each one that is filled has an index of its own beside that one."""
    return any(path.name.startswith(f"{index.name}-") for path in index.parent.iterdir())


@dataclass(frozen=True)
class Folder:
    """The files of a worktree, an export or a submodule, with the index that we keep for them."""

    repository: Repository
    contents: Contents
    index: Path

    @classmethod
    def at(cls, path: Path, repository: Repository, index: Path) -> Self:
        git = guarded_git(repository.git_directory, path)
        return cls(repository, Contents(git.with_environment(GIT_INDEX_FILE=str(index)), ()), index)

    @property
    def git(self) -> Git:
        return self.contents.git

    @property
    def filters(self) -> Filters:
        return Filters(self.repository, self.git)

    def write_as_stored(self, commit: str) -> None:
        self.git.run("read-tree", "--reset", "-u", commit)

    def reset(self, commit: str) -> None:
        """Make the files equal to `commit`. Ignored files, caches and those kept out stay."""
        self.write_as_stored(commit)
        self.contents.delete_untracked()
        self.complete(commit)

    def complete(self, commit: str) -> None:
        """After `write_as_stored`: run the filters, and fill the submodules."""
        entries = self.git.ls_tree("-r", "--long", commit)
        self._smudge(entries)
        for path, entry in entries.items():
            if entry.mode == SUBMODULE_MODE:
                self._fill(path, entry.object_id)

    def visible_files(self) -> list[str]:
        names = self.contents.untracked()
        for record in self.git.records("ls-files", "-z", "--stage"):
            path = record.partition("\t")[2]
            if record.startswith(SUBMODULE_MODE) and files.is_directory(self.git.directory, path):
                names += [f"{path}/{name}" for name in self._inside(path).visible_files()] or [path]
            else:
                names.append(path)
        return names

    def edits_in(self, submodules: list[str]) -> Iterator[str]:
        for path in submodules:
            inner = self._inside(path)
            state = inner.contents.state()
            edits = (*state.changed, *state.gone, *inner.contents.untracked())
            yield from (f"{path}/{name}" for name in (*edits, *inner.edits_in(state.submodules)))

    def _smudge(self, entries: dict[str, TreeEntry]) -> None:
        filters = self.filters.saved(entries)
        # A file of another size than what is stored has been through its filter already.
        pending = [
            path
            for path in filters
            if entries[path].mode.startswith("100")
            and (self.git.directory / path).stat().st_size == entries[path].size
        ]
        if pending:
            with suppress(FilterFailed):
                self.filters.require_unchanged(entries, filters)
                for name, paths in by_filter(pending, filters).items():
                    self.filters.smudge_in_place(name, paths, self.index)

    def _fill(self, path: str, commit: str) -> None:
        inner, place = self._inside(path), self.git.directory / path
        theirs = submodule_at(self.repository, path, commit)
        if theirs is None or not files.is_directory(self.git.directory, path):
            files.delete(place)
            files.delete(inner.index)
            place.mkdir()
        if theirs:
            for leftover in (place / ".git", Path(f"{inner.index}.lock")):
                files.delete(leftover)
            folder = Folder.at(place, theirs, inner.index)
            replace(folder, contents=replace(inner.contents, git=folder.git)).reset(commit)

    def _inside(self, path: str) -> Self:
        """A submodule's files, for comparing with its index, which needs none of its objects."""
        place = self.git.directory / path
        digest = hashlib.sha256(bytes(Path(path))).hexdigest()[:12]
        index = self.index.with_name(f"{self.index.name}-{digest}")
        git = replace(self.git, directory=place).with_environment(
            GIT_WORK_TREE=str(place), GIT_INDEX_FILE=str(index)
        )
        within = (name for name in self.contents.kept_out if name.startswith(f"{path}/"))
        kept_out = {name.removeprefix(f"{path}/") for name in within}
        return replace(self, contents=Contents(git, kept_out), index=index)
