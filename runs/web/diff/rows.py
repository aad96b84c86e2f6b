"""Lines as the page draws them. One markup serves the unified view and the split one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from django.utils.safestring import SafeString

from runs.web.diff.folding import Shown, places_of
from runs.web.diff.highlighting import highlight
from runs.web.diff.pairing import edits_between, pairs_among
from runs.web.review.threads import Place, Thread
from runs.workspace.changes import Line


@dataclass
class Row:
    position: int
    line: Line
    html: SafeString = field(default_factory=SafeString)
    level: int = 0
    """Counted within its block. The split view puts the two lines of one level side by side."""
    place: Place | None = None
    """What a comment on it is about."""
    threads: list[Thread] = field(default_factory=list)


Block = list[Row]
"""Unchanged lines, or removed lines and the added ones that follow them."""


def blocks_of(
    path: str, shown: Shown, threads: Mapping[Place, Sequence[Thread]], *, is_from_base: bool
) -> list[Block]:
    """Only the run's base has numbers by which a comment can name a removed line."""
    rows = [Row(position, line) for position, line in enumerate(shown.lines, shown.start)]
    blocks = [list(same) for _, same in groupby(rows, key=lambda row: row.line.kind == "context")]
    edits: dict[Line, list[range]] = {}
    for block in blocks:
        for old, new in _align(block):
            edits[old.line], edits[new.line] = edits_between(old.line.text, new.line.text)
            old.place = None if is_from_base else places_of(new.line)[0]
    for row, html in zip(rows, highlight(path, shown.lines, edits), strict=True):
        places = places_of(row.line)
        row.html = html
        row.threads = [thread for place in places for thread in threads.get(place, ())]
        if is_from_base or row.line.new_number:
            row.place = places[-1]
    for order in (rows[::-1], rows):  # The others borrow the next line's, or the last one's.
        nearest = None
        for row in order:
            nearest = row.place = row.place or nearest
    return blocks


def _align(block: Block) -> Iterator[tuple[Row, Row]]:
    """Give each changed row its level, and yield each removed row with its partner."""
    removed, added = ([r for r in block if r.line.kind == kind] for kind in ("removed", "added"))
    pairs = pairs_among(*([row.line.text for row in side] for side in (removed, added)))
    level = old = new = 0
    for i, j in [*pairs, (len(removed), len(added))]:
        for unpaired in (removed[old:i], added[new:j]):
            for offset, row in enumerate(unpaired, 1):
                row.level = level + offset
        level += max(i - old, j - new) + 1
        old, new = i + 1, j + 1
        if i < len(removed):
            removed[i].level = added[j].level = level
            yield removed[i], added[j]
