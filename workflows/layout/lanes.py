"""Gives each edge a lane of its own in a channel or gutter, in an order that crosses little."""

from dataclasses import dataclass
from itertools import combinations


@dataclass(frozen=True)
class Span:
    """The stretch of a gap that one edge needs, and where along it the edge turns off."""

    low: float
    high: float
    legs_before: tuple[float, ...]
    """Turns towards lane 0: up in a channel, left in a gutter."""
    legs_after: tuple[float, ...]

    def overlaps(self, other: "Span") -> bool:
        return self.low <= other.high and other.low <= self.high

    def crossings_before(self, other: "Span") -> int:
        """How often the two cross if this one has the earlier lane."""
        return sum(other.low <= leg <= other.high for leg in self.legs_after) + sum(
            self.low <= leg <= self.high for leg in other.legs_before
        )


def assign_lanes(spans: dict[int, Span]) -> dict[int, int]:
    """Spans that overlap get different lanes; the others may share one."""
    # regret[a][b] is how many more crossings there are with a before b than with b before a.
    regret: dict[int, dict[int, int]] = {key: {} for key in spans}
    for (a, first), (b, second) in combinations(spans.items(), 2):
        if first.overlaps(second):
            regret[a][b] = first.crossings_before(second) - second.crossings_before(first)
            regret[b][a] = -regret[a][b]
    waiting = {key: sum(max(cost, 0) for cost in regret[key].values()) for key in spans}
    lanes: dict[int, int] = {}
    while waiting:
        key = min(waiting, key=waiting.__getitem__)
        del waiting[key]
        lanes[key] = max((lanes[other] + 1 for other in regret[key] if other in lanes), default=0)
        for other in regret[key].keys() & waiting.keys():
            waiting[other] -= max(regret[other][key], 0)
    return lanes
