"""What a layout consists of. Lengths are CSS pixels, from the top left of the drawing."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

CARD_WIDTH = 172
CARD_HEIGHT = 64
PILL_HEIGHT = 18
CORNER_RADIUS = 8
LONG_RUN = 2 * CARD_WIDTH


class Point(NamedTuple):
    x: float
    y: float


@dataclass(frozen=True)
class Card:
    """``x`` and ``y`` are the top left corner."""

    node_id: str
    x: int
    y: int
    width: int = CARD_WIDTH
    height: int = CARD_HEIGHT


@dataclass(frozen=True)
class Pill:
    """The place for a verdict in 11 px type. ``x`` and ``y`` are its centre, on the route."""

    x: float
    y: float
    width: int
    height: int = PILL_HEIGHT

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def top(self) -> float:
        return self.y - self.height / 2


@dataclass(frozen=True)
class Route:
    source: str
    target: str
    verdict: str
    is_loop: bool
    points: tuple[Point, ...]
    """From the border of the source's card to the border of the target's, at right angles."""
    pill: Pill | None
    """None for a plain edge, and for a gate's one way forward, which needs no explaining."""

    @property
    def path(self) -> str:
        """The ``d`` of an SVG path, with rounded corners."""
        points = self.points
        commands = [f"M{_pair(points[0])}"]
        for before, corner, after in zip(points, points[1:], points[2:], strict=False):
            radius = min(CORNER_RADIUS, math.dist(before, corner) / 2, math.dist(corner, after) / 2)
            enter, leave = _towards(corner, before, radius), _towards(corner, after, radius)
            commands.append(f"L{_pair(enter)} Q{_pair(corner)} {_pair(leave)}")
        return " ".join([*commands, f"L{_pair(points[-1])}"])

    @property
    def waymarks(self) -> str:
        """The ``d`` of a chevron midway along each long run, where no arrowhead is in sight."""
        return " ".join(
            f"M{_pair(Point((a.x + b.x) / 2, a.y - 4))} "
            + ("l4,4 l-4,4" if b.x > a.x else "l-4,4 l4,4")
            for a, b in pairwise(self.points)
            if abs(b.x - a.x) >= LONG_RUN and not self.pill
        )


@dataclass(frozen=True)
class Frame:
    """The tinted box behind the branches of the fan that starts at ``node_id``."""

    node_id: str
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Layout:
    width: int
    height: int
    cards: tuple[Card, ...]
    """In reading order, which makes a good order for the Tab key."""
    routes: tuple[Route, ...]
    """One for each of the workflow's edges, in the same order."""
    frames: tuple[Frame, ...]


def _towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / math.dist(start, end)
    return Point(start.x + (end.x - start.x) * share, start.y + (end.y - start.y) * share)


def _pair(point: Point) -> str:
    return f"{round(point.x, 2):g},{round(point.y, 2):g}"
