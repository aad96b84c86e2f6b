"""Turns cells and courses into pixels.

Gutters widen with their lanes, which fixes every x. Only then is it known which edges can share
a lane in a channel, which fixes every y.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from workflows.language import Workflow
from workflows.layout.courses import Course, plan_courses
from workflows.layout.lanes import Span, assign_lanes
from workflows.layout.placement import Arrangement, Cell, Placement, place
from workflows.layout.ports import port_offsets
from workflows.layout.shapes import (
    CARD_HEIGHT,
    CARD_WIDTH,
    PILL_HEIGHT,
    Card,
    Frame,
    Layout,
    Pill,
    Point,
    Route,
)

DEFAULT_COLUMNS = 5
MARGIN = 16
GUTTER_PADDING, GUTTER_PITCH = 20, 10
CHANNEL_PADDING, CHANNEL_PITCH = 24, PILL_HEIGHT + 4
FRAME_PADDING = 8
CLEARANCE = 10


def lay_out(
    workflow: Workflow, columns: int = DEFAULT_COLUMNS, arrangement: Arrangement = Arrangement.GRID
) -> Layout:
    """Draw a workflow at most ``columns`` cards wide. Five come to about 1,100 px."""
    if columns < 1:
        raise ValueError(f"A layout needs at least one column, not {columns}.")
    placement = place(workflow, columns, arrangement)
    drawing = _Drawing(placement, plan_courses(workflow, placement))
    cards = {
        node_id: Card(node_id, drawing.across.cell(cell.column), drawing.down.cell(cell.row))
        for node_id, cell in sorted(placement.cells.items(), key=lambda item: item[1])
    }
    routes = drawing.routes()
    # A pill on the way to the last gutter can reach beyond it.
    pill_ends = (math.ceil(r.pill.left + r.pill.width) + 1 for r in routes if r.pill)
    return Layout(
        width=max([drawing.across.length, *pill_ends]),
        height=drawing.down.length,
        cards=tuple(cards.values()),
        routes=routes,
        frames=tuple(_frames(workflow, cards)),
    )


class _Axis:
    """Cells along one direction, with a gap before each and after the last that fits its lanes."""

    def __init__(
        self, spans: dict[int, dict[int, Span]], cells: int, size: int, padding: int, pitch: int
    ) -> None:
        self._lanes: dict[tuple[int, int], int] = {}
        self._cells: list[int] = []
        at = 0
        for gap in range(cells + 1):
            lanes = assign_lanes(spans.get(gap, {}))
            first = at + (padding if gap else MARGIN)
            self._lanes |= {(gap, course): first + lane * pitch for course, lane in lanes.items()}
            last = first + pitch * max(lanes.values(), default=0)
            is_bare_margin = gap in (0, cells) and not lanes
            self.length = at + MARGIN if is_bare_margin else last + MARGIN
            self._cells.append(self.length if is_bare_margin else last + padding)
            at = self._cells[-1] + size

    def cell(self, index: int) -> int:
        return self._cells[index]

    def lane(self, gap: int, course: int) -> int:
        return self._lanes[gap, course]


class _Drawing:
    def __init__(self, placement: Placement, courses: list[Course]) -> None:
        self.courses = courses
        self.offsets = port_offsets(courses, set(placement.cells.values()))
        self.across = _Axis(
            self.gutter_spans(), placement.columns, CARD_WIDTH, GUTTER_PADDING, GUTTER_PITCH
        )
        self.down = _Axis(
            self.channel_spans(), placement.rows, CARD_HEIGHT, CHANNEL_PADDING, CHANNEL_PITCH
        )

    def gutter_spans(self) -> dict[int, dict[int, Span]]:
        """Measured in rows, since no y is known yet: channel n is at n, row n around n + 0.5."""
        spans: dict[int, dict[int, Span]] = defaultdict(dict)
        for number, course in enumerate(self.courses):
            if course.gutter is not None:
                cells = course.source, course.target
                ends = course.channels or [
                    cell.row + 0.5 + offset / CARD_HEIGHT
                    for cell, offset in zip(cells, self.offsets[number], strict=True)
                ]
                goes_left = [cell.column < course.gutter for cell in cells]
                spans[course.gutter][number] = _span(list(ends), goes_left, least_length=0)
        return spans

    def channel_spans(self) -> dict[int, dict[int, Span]]:
        spans: dict[int, dict[int, Span]] = defaultdict(dict)
        for number, course in enumerate(self.courses):
            xs = self.turning_xs(number) if course.channels else []
            levels = [course.source.row + 0.5, *course.channels, course.target.row + 0.5]
            for n, channel in enumerate(course.channels):
                goes_up = [levels[n] < channel, levels[n + 2] < channel]
                pill = _pill_width(course) if course.has_pill and n == 0 else 0
                spans[channel][number] = _span(xs[n : n + 2], goes_up, pill, CLEARANCE / 2)
        return spans

    def turning_xs(self, number: int) -> list[float]:
        """The x of each upright part of a course through channels."""
        course = self.courses[number]
        start, end = (
            self.across.cell(cell.column) + CARD_WIDTH // 2 + offset
            for cell, offset in zip(
                (course.source, course.target), self.offsets[number], strict=True
            )
        )
        if course.gutter is None:
            return [start, end]
        return [start, self.across.lane(course.gutter, number), end]

    def points_through_channels(self, number: int) -> list[Point]:
        course = self.courses[number]

        def border(cell: Cell, channel: int) -> int:
            return self.down.cell(cell.row) + (CARD_HEIGHT if channel > cell.row else 0)

        ys = [
            border(course.source, course.channels[0]),
            *(self.down.lane(channel, number) for channel in course.channels),
            border(course.target, course.channels[-1]),
        ]
        uprights = zip(self.turning_xs(number), pairwise(ys), strict=True)
        return [Point(x, y) for x, pair in uprights for y in pair]

    def points_between_sides(self, number: int) -> list[Point]:
        course, (leaves, arrives) = self.courses[number], self.offsets[number]
        start = Point(
            self.across.cell(course.source.column) + CARD_WIDTH,
            self.down.cell(course.source.row) + CARD_HEIGHT // 2 + leaves,
        )
        end = Point(
            self.across.cell(course.target.column),
            self.down.cell(course.target.row) + CARD_HEIGHT // 2 + arrives,
        )
        if course.gutter is None:
            return [start, end]
        x = self.across.lane(course.gutter, number)
        return [start, Point(x, start.y), Point(x, end.y), end]

    def routes(self) -> tuple[Route, ...]:
        lines = [
            self.points_through_channels(n) if course.channels else self.points_between_sides(n)
            for n, course in enumerate(self.courses)
        ]
        uprights = [(a, b) for line in lines for a, b in pairwise(line) if a.x == b.x]
        return tuple(
            Route(
                course.edge.source,
                course.edge.target,
                course.edge.when,
                course.is_loop,
                (line[0], line[-1]) if len({point.x for point in line}) == 1 else tuple(line),
                _pill(line[1], line[2], _pill_width(course), uprights) if course.has_pill else None,
            )
            for course, line in zip(self.courses, lines, strict=True)
        )


def _span(ends: list[float], goes_before: list[bool], least_length: int, slack: float = 0) -> Span:
    middle, reach = sum(ends) / 2, least_length / 2
    legs = list(zip(ends, goes_before, strict=True))
    return Span(
        low=min(*ends, middle - reach) - slack,
        high=max(*ends, middle + reach) + slack,
        legs_before=tuple(leg for leg, before in legs if before),
        legs_after=tuple(leg for leg, before in legs if not before),
    )


def _pill_width(course: Course) -> int:
    return 6 * len(course.edge.when) + 16


def _pill(start: Point, end: Point, width: int, uprights: list[tuple[Point, Point]]) -> Pill:
    """As near to the gate that gives the verdict as it can be without hiding another edge."""
    reach = width // 2 + CLEARANCE
    direction = 1 if end.x > start.x else -1
    distances = range(reach, int(abs(end.x - start.x)) - reach + 1, 4)
    crossing = [a.x for a, b in uprights if min(a.y, b.y) < start.y < max(a.y, b.y)]
    for x in (start.x + direction * distance for distance in distances):
        if all(abs(x - other) > width / 2 + 4 for other in crossing):
            return Pill(x, start.y, width)
    return Pill((start.x + end.x) / 2, start.y, width)


def _frames(workflow: Workflow, cards: dict[str, Card]) -> Iterator[Frame]:
    for node in workflow.nodes:
        if node.type == "fan_out":
            branches = [cards[edge.target] for edge in workflow.edges_from(node.id)]
            if not _stand_together(branches, cards):
                continue
            first, last = min(branches, key=_top), max(branches, key=_top)
            width, height = CARD_WIDTH, last.y + CARD_HEIGHT - first.y
            x, y, extra = first.x - FRAME_PADDING, first.y - FRAME_PADDING, 2 * FRAME_PADDING
            yield Frame(node.id, x, y, width + extra, height + extra)


def _stand_together(branches: list[Card], cards: dict[str, Card]) -> bool:
    """The branches of a half-built fan may be missing, or scattered among other cards."""
    if len({card.x for card in branches}) != 1:
        return False
    top, bottom = min(map(_top, branches)), max(map(_top, branches))
    column = (card for card in cards.values() if card.x == branches[0].x)
    return all(card in branches for card in column if top <= card.y <= bottom)


def _top(card: Card) -> int:
    return card.y
