"""Which lines of a file are shown, a piece at a time, and which are folded away.

A position counts every line of the file's diff from 0: unchanged, removed and added.
"""

import re
from collections import deque
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from runs.web.review.threads import Place
from runs.workspace.changes import Line

CONTEXT_LINES = 3
UNFOLDED_AT_ONCE = 20
PIECE_LINES = 300
PIECE_CHARACTERS = 60_000

_HEADING = re.compile(r"[A-Za-z_$]|#+ |\s+(async )?(def|class|fn|func|function) ")


class Window(NamedTuple):
    """The positions to go through, and those among them to show though they are unchanged."""

    start: int = 0
    stop: int | None = None
    unfolded: range = range(0)


@dataclass
class Shown:
    start: int
    lines: list[Line] = field(default_factory=list)


@dataclass
class Fold:
    start: int
    stop: int
    heading: str = ""
    """The last line in it that begins a definition or a section."""
    is_last: bool = False

    @property
    def size(self) -> int:
        return self.stop - self.start


class Piece(NamedTuple):
    parts: list[Shown | Fold]
    following: Window | None


def places_of(line: Line) -> list[Place]:
    numbers = (("old", line.old_number), ("new", line.new_number))
    return [(side, number) for side, number in numbers if number]


def piece_of(lines: Iterable[Line], window: Window, wanted: Container[Place] = ()) -> Piece:
    """Changed and ``wanted`` lines with their context, until the piece is full."""
    parts: list[Shown | Fold] = []
    count = size = 0
    marked = _marked(islice(lines, window.start, window.stop), wanted)
    for position, (line, is_near) in enumerate(marked, window.start):
        last = parts[-1] if parts else None
        if is_near or position in window.unfolded:
            # A removed line should be in one piece with the added line that replaces it.
            limit = PIECE_LINES if line.kind == "context" else 2 * PIECE_LINES
            if count >= limit or size >= PIECE_CHARACTERS:
                return Piece(parts, window._replace(start=position))
            if not isinstance(last, Shown):
                parts.append(last := Shown(position))
            last.lines.append(line)
            count, size = count + 1, size + len(line.text)
        else:
            if not isinstance(last, Fold):
                parts.append(last := Fold(position, position))
            last.stop += 1
            if _HEADING.match(line.text):
                last.heading = line.text[:120].strip()
    if parts and isinstance(end := parts[-1], Fold) and window.stop is None:
        end.heading, end.is_last = "", True
    return Piece(parts, None)


def _marked(lines: Iterable[Line], wanted: Container[Place]) -> Iterator[tuple[Line, bool]]:
    """Each line, and whether it is near one that is changed or wanted."""
    waiting: deque[Line] = deque()
    owed = 0
    for line in lines:
        if line.kind != "context" or (wanted and any(p in wanted for p in places_of(line))):
            yield from ((each, True) for each in (*waiting, line))
            waiting.clear()
            owed = CONTEXT_LINES
        elif owed:
            owed -= 1
            yield line, True
        else:
            waiting.append(line)
            if len(waiting) > CONTEXT_LINES:
                yield waiting.popleft(), False
    yield from ((each, False) for each in waiting)
