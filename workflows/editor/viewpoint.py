"""How a person is looking at a draft. It travels with each request, and is never stored."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self
from uuid import UUID

from django.http import QueryDict

from workflows.language import Workflow
from workflows.layout import Arrangement

TABS = ("inspector", "yaml", "dry-run", "run")
DEFAULT_COLUMNS, MAX_COLUMNS = 4, 12
MAX_VERDICTS = 200


@dataclass
class Viewpoint:
    node: str = ""
    edge: int | None = None
    tab: str = TABS[0]
    arrangement: Arrangement = Arrangement.GRID
    columns: int = DEFAULT_COLUMNS
    verdicts: list[str] = field(default_factory=list)
    """Those chosen so far in the dry run."""
    run: UUID | None = None
    """The run that the canvas shows."""

    @classmethod
    def read(cls, query: QueryDict) -> Self:
        """A value that makes no sense falls back to the default, as in any edited address."""
        tab, is_staircase = query.get("tab", ""), query.get("layout") == Arrangement.STAIRCASE
        return cls(
            node=query.get("node", ""),
            edge=whole_number(query.get("edge", "")),
            tab=tab if tab in TABS else TABS[0],
            arrangement=Arrangement.STAIRCASE if is_staircase else Arrangement.GRID,
            columns=min(whole_number(query.get("columns", "")) or DEFAULT_COLUMNS, MAX_COLUMNS),
            verdicts=query.get("verdicts", "").split()[:MAX_VERDICTS],
            run=_run_id(query.get("run", "")),
        )

    def select(self, node: str = "", edge: int | None = None) -> None:
        self.node, self.edge = node, edge

    def settle(self, workflow: Workflow | None) -> None:
        """Let go of a selection that the draft no longer has."""
        if workflow and self.node in workflow.nodes_by_id:
            self.select(self.node)
        elif workflow and self.edge is not None and self.edge < len(workflow.edges):
            self.select(edge=self.edge)
        else:
            self.select()


def whole_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _run_id(text: str) -> UUID | None:
    with suppress(ValueError):
        return UUID(text)
    return None
