"""Comparing two trees entry by entry, and making a tree with some entries replaced."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from projects.git import Repository
from projects.git.command import join_records


def entries_at(repository: Repository, revision: str, *, unlike: str) -> dict[str, str]:
    """The mode and object of each path that differs: zeros where it is absent. A rename is two."""
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
    records = repository.git.records("diff-tree", *options, revision, unlike)
    entries = {}
    for record, path in zip(records[::2], records[1::2], strict=True):
        mode, _, blob, *_ = record.removeprefix(":").split()
        entries[path] = f"{mode} {blob}"
    return entries


def with_entries(repository: Repository, tree: str, entries: Mapping[str, str]) -> str:
    with TemporaryDirectory() as scratch:
        git = repository.git.with_environment(GIT_INDEX_FILE=str(Path(scratch, "index")))
        git.run("read-tree", tree)
        records = join_records(f"{entry}\t{path}" for path, entry in entries.items())
        git.run("update-index", "-z", "--index-info", stdin=records)
        return git.text("write-tree")
