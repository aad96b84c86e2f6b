"""Chooses the gaps in the grid that each edge travels, before any pixel is known.

Channel ``n`` runs across the drawing above row ``n``. Gutter ``n`` runs down it, left of column
``n``. An edge never leaves these gaps except to cross an empty cell, so it never meets a card.
"""

from dataclasses import dataclass

from workflows.language import Edge, Meaning, Workflow
from workflows.language.verdicts import MEANINGS
from workflows.layout.placement import Cell, Placement


@dataclass(frozen=True)
class Course:
    edge: Edge
    source: Cell
    target: Cell
    is_loop: bool
    has_pill: bool
    channels: tuple[int, ...]
    """Empty for an edge between the sides of two cards; else one, or two joined by a gutter."""
    gutter: int | None


def plan_courses(workflow: Workflow, placement: Placement) -> list[Course]:
    taken = set(placement.cells.values())
    courses = []
    for edge in workflow.edges:
        source, target = placement.cells[edge.source], placement.cells[edge.target]
        is_loop = edge in placement.loops
        has_pill = bool(edge.when) and (is_loop or not _is_only_way_forward(workflow, edge))
        channels: tuple[int, ...] = ()
        # Gutters are too narrow for a pill.
        may_go_sideways = not has_pill and not is_loop and target.column > source.column
        if may_go_sideways and _is_clear_across(source, target, taken):
            gutter = None
        elif may_go_sideways and target.column == source.column + 1:
            gutter = target.column
        else:
            channels = _channels(source, target, is_loop, taken)
            gutter = _gutter(source, target) if len(channels) == 2 else None
        courses.append(Course(edge, source, target, is_loop, has_pill, channels, gutter))
    return courses


def _is_only_way_forward(workflow: Workflow, edge: Edge) -> bool:
    edges = workflow.edges_from(edge.source)
    return [each for each in edges if MEANINGS.get(each.when) is Meaning.PASS] == [edge]


def _is_clear_across(source: Cell, target: Cell, taken: set[Cell]) -> bool:
    between = (Cell(source.row, column) for column in range(source.column + 1, target.column))
    return source.row == target.row and taken.isdisjoint(between)


def _channels(source: Cell, target: Cell, is_loop: bool, taken: set[Cell]) -> tuple[int, ...]:
    if source.row == target.row:
        return (source.row if is_loop else source.row + 1,)
    upper, lower = sorted([source, target])
    high, low = upper.row + 1, lower.row
    # The low channel is tried first: the rows between hang from the upper one, as a fan does.
    for column, channel in [(upper.column, low), (lower.column, high)]:
        if taken.isdisjoint(Cell(row, column) for row in range(high, low)):
            return (channel,)
    return (high, low) if source == upper else (low, high)


def _gutter(source: Cell, target: Cell) -> int:
    """The one beside the target, which leaves the long run, and room for a pill, at the source."""
    return target.column if source.column < target.column else target.column + 1
