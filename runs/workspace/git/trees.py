"""Reading and comparing trees entry by entry, and making a tree with some entries replaced."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from projects.repository.git import Repository
from projects.repository.git.command import join_records

Listing = Mapping[str, str]
"""Each path of a commit, with its "MODE OBJECT"."""
ABSENT_MODE = "000000"


@lru_cache(maxsize=16)
def listing(checkout: Path, commit: str) -> Listing:
    entries = Repository(checkout).git.ls_tree("-r", commit)
    return {path: f"{entry.mode} {entry.object_id}" for path, entry in entries.items()}


def differences(repository: Repository, old: str, new: str) -> dict[str, tuple[str, str]]:
    """Each changed path's entry before and after: zeros where it is absent. A rename is two."""
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
    records = repository.git.records("diff-tree", *options, old, new)
    found = {}
    for record, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = record.removeprefix(":").split()
        found[path] = f"{old_mode} {old_id}", f"{new_mode} {new_id}"
    return found


def entries_at(repository: Repository, revision: str, *, unlike: str) -> dict[str, str]:
    """The entry of each path that differs, as `revision` has it."""
    return {path: entry for path, (entry, _) in differences(repository, revision, unlike).items()}


def with_entries(repository: Repository, tree: str, entries: Mapping[str, str]) -> str:
    with TemporaryDirectory() as scratch:
        git = repository.git.with_environment(GIT_INDEX_FILE=str(Path(scratch, "index")))
        git.run("read-tree", tree)
        records = join_records(f"{entry}\t{path}" for path, entry in entries.items())
        git.run("update-index", "-z", "--index-info", stdin=records)
        return git.text("write-tree")


def take_paths(repository: Repository, base: str, source: str, paths: Collection[str]) -> str:
    """A commit on top of `base` with these paths as `source` has them, and nothing else of it."""
    changed = entries_at(repository, source, unlike=base)
    tree = with_entries(repository, base, {p: changed[p] for p in changed.keys() & {*paths}})
    return repository.commit_tree(tree, [base], "Some files of another commit")


class Change(NamedTuple):
    """One path before and after, each as "MODE OBJECT", or None where it is absent."""

    old: str | None
    new: str | None


def entry_changes(repository: Repository, old: str, new: str) -> dict[str, Change]:
    return {
        path: Change(*(None if entry.startswith(ABSENT_MODE) else entry for entry in entries))
        for path, entries in differences(repository, old, new).items()
    }
