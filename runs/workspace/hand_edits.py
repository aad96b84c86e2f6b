"""What a person changed in a worktree or on its branch, and how that is put onto another commit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypedDict

from projects.repository.git import Repository
from projects.repository.git.command import printable
from runs.workspace.git.merging import carry_change
from runs.workspace.git.trees import entries_at, with_entries

MESSAGE = "Edited by hand"
PATHS_LISTED = 100


class Sighting(TypedDict):
    """A run's branch and files at one moment."""

    tip: str
    files: str
    """A commit that holds them."""
    unsaved: str
    """Why some of them are not in that commit."""


class Edit(TypedDict):
    """The step from one commit to another."""

    before: str
    after: str
    paths: list[str]
    """The first few, for people and agents to read."""
    continued: bool
    """An agent went on with the edited files, so its later version of a line stands."""


class Joined(NamedTuple):
    commit: str
    tree: str
    conflicts: list[str]
    """Files that now hold both versions, between markers."""
    rewritten: list[str]
    """Files in which an agent rewrote what a person had edited."""


def at_commit(commit: str) -> Sighting:
    return Sighting(tip=commit, files=commit, unsaved="")


def edits_between(
    repository: Repository, then: Sighting, now: Sighting, *, continued: bool
) -> list[Edit]:
    """A commit that was made in another checkout has moved the branch, and not the files."""
    moves = {(then["files"], now["files"]): continued}
    moves.setdefault((then["tip"], now["tip"]), False)
    return [
        Edit(before=before, after=after, paths=_paths(repository, before, after), continued=seen)
        for (before, after), seen in moves.items()
        if before != after
    ]


def _paths(repository: Repository, before: str, after: str) -> list[str]:
    return [printable(path) for path in entries_at(repository, after, unlike=before)][:PATHS_LISTED]


def edited_entries(repository: Repository, edits: Iterable[Edit]) -> dict[str, str]:
    """Each edited path, as it was last left."""
    entries: dict[str, str] = {}
    for edit in edits:
        entries |= entries_at(repository, edit["after"], unlike=edit["before"])
    return entries


def join(repository: Repository, head: str, edits: Sequence[Edit]) -> Joined:
    """A commit after ``head`` that has the edits, whether or not ``head`` has them already."""
    commit, tree = head, repository.tree_of(head)
    conflicts: set[str] = set()
    rewritten: set[str] = set()
    for edit in edits:
        if edit["before"] == commit:  # A person's own commits then stay as they made them.
            commit, tree = edit["after"], repository.tree_of(edit["after"])
            continue
        merged, paths, _ = carry_change(repository, edit["before"], edit["after"], onto=tree)
        if paths and edit["continued"]:
            ours = entries_at(repository, tree, unlike=merged)
            kept = {path: entry for path, entry in ours.items() if printable(path) in paths}
            merged = with_entries(repository, merged, kept)
        (rewritten if edit["continued"] else conflicts).update(paths)
        if merged != tree:
            commit, tree = repository.commit_tree(merged, [commit], MESSAGE), merged
    return Joined(commit, tree, sorted(conflicts), sorted(rewritten))
