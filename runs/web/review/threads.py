"""Where each comment stands in a diff, though the lines have moved since it was made."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.checks.reviews.models import Comment
from runs.engine.archiving import repository_of
from runs.models import Run
from runs.workspace.changes import Line, changed_files, diff_text, parse_hunks

Place = tuple[str, int]
"""A side of the diff, and a line's number on it."""


@dataclass(frozen=True)
class Thread:
    comment: Comment
    was: str | None = None
    """The line as the reviewer saw it, if it has changed since."""


def threads_at(run: Run, base: str, head: str) -> dict[str, dict[Place, list[Thread]]]:
    found: dict[str, dict[Place, list[Thread]]] = defaultdict(lambda: defaultdict(list))
    for comment in run.comments.exclude(line=None).select_related("created_by", "feedback"):
        assert comment.line
        with suppress(Refusal):  # Retention has let that commit go. The conversation lists it.
            since = repository_of(run).path, comment.revision, head
            path = _new_names(*since).get(comment.path, comment.path)
            if comment.side == Comment.Side.OLD and comment.revision == base:
                found[path]["old", comment.line].append(Thread(comment))
            else:
                number, was = follow_line(_changes(*since, path), comment.line)
                found[path]["new", number].append(Thread(comment, was))
    return {path: dict(places) for path, places in found.items()}


def follow_line(lines: Sequence[Line], number: int) -> tuple[int, str | None]:
    """Its number after these changes, or else its text and the nearest line in its place."""
    shift = 0
    for index, line in enumerate(lines):
        if line.old_number == number and line.kind == "removed":
            return _successor(lines, index), line.text
        if line.old_number and line.old_number >= number:
            break
        shift += {"added": 1, "removed": -1, "context": 0}[line.kind]
    return number + shift, None


def _successor(lines: Sequence[Line], index: int) -> int:
    """The added line in the same position of its block, or else the line before the block."""
    kept = [at for at, line in enumerate(lines) if line.kind == "context"]
    first = max((at + 1 for at in kept if at < index), default=0)
    end = min((at for at in kept if at > index), default=len(lines))
    added = [line.new_number for line in lines[first:end] if line.new_number]
    if added:
        return added[min(index - first, len(added) - 1)]
    return (lines[first - 1].new_number if first else None) or 1


@lru_cache(maxsize=256)
def _changes(checkout: Path, old: str, new: str, path: str) -> list[Line]:
    diff = "" if old == new else diff_text(Repository(checkout), old, new, path).text
    return [line for hunk in parse_hunks(diff) for line in hunk.lines]


@lru_cache(maxsize=64)
def _new_names(checkout: Path, old: str, new: str) -> dict[str, str]:
    files = [] if old == new else changed_files(Repository(checkout), old, new)
    return {file.old_path: file.path for file in files if file.old_path}
