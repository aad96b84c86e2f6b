"""A plan as a graph: its parts between the plan and their assembly, each with its state."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Prefetch
from django.utils.functional import cached_property

from runs.models import Run, Subtask, WorkPlan
from runs.web.pages import states
from runs.web.pages.states import State
from workflows.language import Edge, Node, Workflow
from workflows.layout import Card, Layout, Route, lay_out

COLUMNS = 3
MAX_BRANCHES_DRAWN = 4
START, END = "plan", "assembly"


@dataclass(frozen=True)
class Box:
    id: str
    title: str
    state: State
    agent: str = ""
    child: Run | None = None
    after: tuple[str, ...] = ()
    """The titles of the parts that it builds on."""
    step_id: int | None = None


class Drawing(NamedTuple):
    layout: Layout
    routes: list[tuple[Route, bool]]
    cards: list[tuple[Card, Box]]


class Topology:
    def __init__(self, run: Run, plan: WorkPlan, number: int) -> None:
        self.run, self.plan, self.number = run, plan, number
        self.id = f"plan-{plan.pk}"
        self.is_fan = plan.kind == WorkPlan.Kind.FAN
        self.subtasks = {subtask.key: subtask for subtask in plan.subtasks.all()}

    @property
    def done(self) -> int:
        return sum(each.status == "assemble_ready" for each in self.subtasks.values())

    @cached_property
    def parts(self) -> dict[str, Box]:
        return {
            key: Box(
                f"{self.id}-part-{subtask.ordinal}",
                subtask.title,
                self._state_of(subtask),
                subtask.agent_name,
                subtask.child,
                tuple(self.subtasks[earlier].title for earlier in subtask.depends_on),
                subtask.step_id,
            )
            for key, subtask in self.subtasks.items()
        }

    @property
    def only_part(self) -> Box | None:
        """One that the run carries out itself. Nothing is assembled, so nothing is drawn."""
        part = self.plan.part_in_place
        return self.parts[part.key] if part else None

    @property
    def is_grid(self) -> bool:
        """The edges of a large fan would say nothing, and hide its branches."""
        return self.is_fan and not 0 < len(self.subtasks) <= MAX_BRANCHES_DRAWN

    @cached_property
    def drawing(self) -> Drawing:
        start = Box(f"{self.id}-{START}", "Fan out" if self.is_fan else "Plan", states.DONE)
        end = Box(f"{self.id}-{END}", "Join" if self.is_fan else "Assembly", self._assembly)
        boxes = [start, *self.parts.values(), end]
        edges = self._edges(start, end)
        nodes = tuple(Node(box.id, "prompt") for box in boxes)
        graph = Workflow(self.id, self.id, start=start.id, nodes=nodes, edges=tuple(edges))
        layout = lay_out(graph, COLUMNS)
        routes = zip(layout.routes, edges.values(), strict=True)
        cards = {card.node_id: card for card in layout.cards}
        return Drawing(
            layout, sorted(routes, key=lambda pair: pair[1]), [(cards[b.id], b) for b in boxes]
        )

    def _edges(self, start: Box, end: Box) -> dict[Edge, bool]:
        """Each edge, and whether work has gone along it."""
        built_upon = {key for subtask in self.subtasks.values() for key in subtask.depends_on}
        edges = {}
        for key, subtask in self.subtasks.items():
            part = self.parts[key]
            for source in [self.parts[earlier] for earlier in subtask.depends_on] or [start]:
                edges[Edge(source.id, part.id)] = subtask.child is not None
            if key not in built_upon:
                edges[Edge(part.id, end.id)] = subtask.is_ready
        return edges

    def _state_of(self, subtask: Subtask) -> State:
        if subtask.step:
            return states.step_state(self.run, subtask.step, ())
        return states.run_state(subtask.child) if subtask.child else self._not_started

    @property
    def _not_started(self) -> State:
        if self.plan.status == WorkPlan.Status.COMPLETE:  # By a fork's source.
            return states.CARRIED_OVER
        return states.NEVER_STARTED if self.run.ended_at else states.WAITING

    @property
    def _assembly(self) -> State:
        if self.plan.status == WorkPlan.Status.COMPLETE:
            return states.DONE
        # A join is under way from the start, and fails with its branches.
        if self.plan.status == WorkPlan.Status.ASSEMBLING or self.is_fan:
            state = states.own_state(self.run)
            return states.FAILED if state.tone == "failed" else state
        return self._not_started


def topologies_of(run: Run) -> list[Topology]:
    subtasks = Subtask.objects.select_related("child", "step")
    plans = run.plans.divisions().prefetch_related(Prefetch("subtasks", subtasks))
    return [Topology(run, plan, number) for number, plan in enumerate(plans, 1)]
