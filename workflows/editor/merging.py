"""Combines two edits of one text, where they do not touch the same lines."""

from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from projects.web.line_diff import MAX_COMPARED_LINES


class _Change(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]


def merged(base: str, ours: str, theirs: str) -> str | None:
    """None if the two overlap or adjoin, where only a person can tell what was meant."""
    old, *edits = (text.splitlines(keepends=True) for text in (base, ours, theirs))
    if max(map(len, [old, *edits])) > MAX_COMPARED_LINES:
        return None
    changes = sorted(
        {
            _Change(start, end, tuple(new[new_start:new_end]))
            for new in edits
            for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
            if tag != "equal"
        }
    )
    if any(one.end >= other.start for one, other in pairwise(changes)):
        return None
    for start, end, lines in reversed(changes):
        old[start:end] = lines
    return "".join(old)
