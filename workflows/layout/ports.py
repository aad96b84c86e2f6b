"""Spreads the ends of edges along the borders of the cards.

Two cards that face each other across a gap share one set of positions. An edge that leaves one
of them can then never run along an edge that leaves the other.
"""

from collections import defaultdict
from typing import NamedTuple

from workflows.layout.courses import Course
from workflows.layout.placement import Cell

PITCH_ACROSS, PITCH_DOWN = 28, 12
# How far a port may be from the middle of a border. Across, a pill must still fit on its edge.
REACH_ACROSS, REACH_DOWN = 48, 24


class Gap(NamedTuple):
    """The free stretch of a column or a row that follows a card, or the drawing's margin."""

    is_in_column: bool
    line: int
    after: int


class _Port(NamedTuple):
    order: tuple[float, ...]
    course: int
    ends: tuple[int, ...]
    """0 for the source and 1 for the target; both for a straight line."""


def port_offsets(courses: list[Course], taken: set[Cell]) -> list[list[float]]:
    """For each course, how far its two ends are from the middle of their cards' borders."""
    gaps: dict[Gap, list[_Port]] = defaultdict(list)
    for number, course in enumerate(courses):
        find = _top_or_bottom if course.channels else _left_or_right
        (source_gap, source_order), (target_gap, target_order) = (
            find(course, end, taken) for end in (0, 1)
        )
        if source_gap == target_gap and course.source != course.target:
            gaps[source_gap].append(_Port((0,), number, (0, 1)))
        else:
            gaps[source_gap].append(_Port(source_order, number, (0,)))
            gaps[target_gap].append(_Port(target_order, number, (1,)))
    offsets = [[0.0, 0.0] for _ in courses]
    for gap, ports in gaps.items():
        ports.sort()
        for port, offset in zip(ports, _spread(gap, ports), strict=True):
            for end in port.ends:
                offsets[port.course][end] = offset
    return offsets


def _spread(gap: Gap, ports: list[_Port]) -> list[float]:
    pitch, reach = (PITCH_ACROSS, REACH_ACROSS) if gap.is_in_column else (PITCH_DOWN, REACH_DOWN)
    # The success path keeps to the middle of its cards.
    straight = [n for n, port in enumerate(ports) if len(port.ends) == 2 and not gap.is_in_column]
    middle = straight[0] if straight else (len(ports) - 1) / 2
    room = reach / max(middle, len(ports) - 1 - middle, 1)
    step = min(pitch, int(room) or room)
    return [round((n - middle) * step, 2) for n in range(len(ports))]


def _top_or_bottom(course: Course, end: int, taken: set[Cell]) -> tuple[Gap, tuple[float, ...]]:
    cell, other = (course.target, course.source) if end else (course.source, course.target)
    channel = course.channels[-end]
    above = max((c.row for c in taken if c.column == cell.column and c.row < channel), default=-1)
    heading = (other.column if course.gutter is None else course.gutter - 0.5) - cell.column
    side = (heading > 0) - (heading < 0)
    # Edges that turn back to this side of the channel nest outwards; those that cross it fan out.
    turns_back = (other.row < channel) == (cell.row < channel)
    order = (side, side, -heading) if turns_back else (side, 0, heading)
    return Gap(True, cell.column, above), order


def _left_or_right(course: Course, end: int, taken: set[Cell]) -> tuple[Gap, tuple[float, ...]]:
    cell, other = (course.target, course.source) if end else (course.source, course.target)
    before = (c.column for c in taken if c.row == cell.row and c.column < course.target.column)
    return Gap(False, cell.row, max(before, default=-1)), (other.row - cell.row,)
