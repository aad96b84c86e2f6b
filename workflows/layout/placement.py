"""Puts each node in a cell of a grid, with the success path along the top of each band of rows."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import NamedTuple

from workflows.language import Edge, Workflow

# A new row for a side exit must save this many cells of travel to be worth its height.
NEW_ROW_COST = 6


class Arrangement(StrEnum):
    GRID = "grid"
    STAIRCASE = "staircase"


class Cell(NamedTuple):
    row: int
    column: int


@dataclass(frozen=True)
class Placement:
    cells: dict[str, Cell]
    loops: set[Edge]

    @property
    def rows(self) -> int:
        return 1 + max(cell.row for cell in self.cells.values())

    @property
    def columns(self) -> int:
        return 1 + max(cell.column for cell in self.cells.values())


def place(workflow: Workflow, columns: int, arrangement: Arrangement) -> Placement:
    has_stairs = arrangement is Arrangement.STAIRCASE and columns > 1
    order, loops = _search(workflow)
    success_path = _success_path(workflow)
    exits = [n for n in order if n not in success_path and not workflow.edges_from(n)]
    ranks = _ranks(workflow, [n for n in order if n not in exits], loops)
    cells = _wrap(workflow, ranks, success_path, columns, has_stairs)
    # The gaps in the success path stay empty, so that it can run straight through them.
    end, path_rows = cells[success_path[-1]], {cells[node_id].row for node_id in success_path}
    reserved = {
        Cell(*at) for at in product(path_rows, range(columns)) if at < end and not has_stairs
    }
    for node_id in sorted(exits, key=lambda node_id: len(workflow.edges_to(node_id))):
        sources = [cells[edge.source] for edge in workflow.edges_to(node_id)]
        cells[node_id] = _nearest_free(sources or [end], reserved | set(cells.values()), columns)
    return Placement(cells, loops)


def _search(workflow: Workflow) -> tuple[list[str], set[Edge]]:
    """Nodes in an order that every edge follows, and the edges that go back against it."""
    finished: dict[str, None] = {}
    trail: set[str] = set()
    loops = set()

    def visit(node_id: str) -> None:
        trail.add(node_id)
        # The way forward is searched first, so that it is never taken for a loop.
        forward = workflow.edge_for(node_id)
        for edge in sorted(workflow.edges_from(node_id), key=lambda edge: edge is not forward):
            if edge.target in trail:
                loops.add(edge)
            elif edge.target not in finished:
                visit(edge.target)
        trail.remove(node_id)
        finished[node_id] = None

    for node_id in [workflow.start, *workflow.nodes_by_id]:
        if node_id not in finished:
            visit(node_id)
    return list(reversed(finished)), loops


def _success_path(workflow: Workflow) -> list[str]:
    path = [workflow.start]
    while (node := workflow.follow(path[-1])) and node.id not in path:
        path.append(node.id)
    return path


def _ranks(workflow: Workflow, order: list[str], loops: set[Edge]) -> dict[str, int]:
    """The length of the longest path to each node."""
    ranks: dict[str, int] = {}
    for node_id in order:
        sources = [edge.source for edge in workflow.edges_to(node_id) if edge not in loops]
        ranks[node_id] = max((ranks[source] + 1 for source in sources), default=0)
    return ranks


def _wrap(
    workflow: Workflow,
    ranks: dict[str, int],
    success_path: list[str],
    columns: int,
    has_stairs: bool,
) -> dict[str, Cell]:
    """Each rank is a column, and the columns wrap into bands like words into lines.

    On stairs a band holds two ranks, and starts under the end of the band above.
    """
    branches = [e.target for e in workflow.edges if workflow.node(e.source).type == "fan_out"]
    spots: dict[str, tuple[tuple[int, int], int]] = {}
    side_nodes: dict[int, int] = defaultdict(int)
    for node_id in dict.fromkeys([*success_path, *branches, *workflow.nodes_by_id]):
        if node_id in ranks:
            rank = ranks[node_id]
            band, column = (
                (rank // 2, (rank + 1) // 2 % columns) if has_stairs else divmod(rank, columns)
            )
            if node_id not in success_path:
                side_nodes[rank] += 1
            spots[node_id] = (band, side_nodes[rank]), column
    rows = sorted({row for row, _ in spots.values()})
    return {node_id: Cell(rows.index(row), column) for node_id, (row, column) in spots.items()}


def _nearest_free(sources: list[Cell], taken: set[Cell], columns: int) -> Cell:
    """A side exit goes wherever there is room near its sources, which keeps the drawing short."""
    new_row = 1 + max(cell.row for cell in taken)

    def cost(cell: Cell) -> float:
        # Upward travel counts extra, because the drawing reads downwards.
        travel = [
            max(cell.row - s.row, 3 * (s.row - cell.row)) + abs(cell.column - s.column)
            for s in sources
        ]
        return sum(travel) / len(travel) + (NEW_ROW_COST if cell.row == new_row else 0)

    grid = (Cell(*at) for at in product(range(new_row + 1), range(columns)))
    return min((cell for cell in grid if cell not in taken), key=cost)
