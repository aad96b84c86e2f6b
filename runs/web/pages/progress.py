"""How far a run has come, as marks on its pinned graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from runs.engine.routing.prelude import PRELUDE_NODES
from runs.models import Step
from runs.web.pages.states import State
from runs.web.pages.timeline import Chapter
from runs.web.pages.topology import Topology
from workflows.language import Edge, Workflow
from workflows.templatetags.workflow_graph import Mark


@dataclass
class Progress:
    marks: dict[str, Mark] = field(default_factory=dict)
    taken: set[Edge] = field(default_factory=set)
    added: dict[str, tuple[Step, Mark]] = field(default_factory=dict)
    """The steps that landing added, which the graph does not draw."""
    prelude: dict[str, tuple[Step, Mark]] = field(default_factory=dict)
    """The Coordinator's steps, which come before the graph."""


def trace(
    workflow: Workflow | None, chapters: Sequence[Chapter], plans: Sequence[Topology]
) -> Progress:
    progress = Progress()
    for chapter in chapters:
        step = chapter.step
        mark = Mark(*chapter.state, visits=step.visit, target=chapter.id)
        if step.node_id in PRELUDE_NODES:
            progress.prelude[step.node_id] = (step, mark)
        elif not step.is_drawn:
            progress.added[step.node_id] = (step, mark)
        else:
            calls = workflow.calls_around(step.node_id) if workflow else []
            progress.marks[step.node_id] = mark
            for call in calls:  # It stands where the latest of its steps does.
                progress.marks[call.id] = replace(mark, visits=1)
    if workflow:
        steps = _successions([chapter.step for chapter in chapters])
        progress.taken.update(filter(None, (_edge_between(workflow, *pair) for pair in steps)))
        for fan in (plan for plan in plans if plan.is_fan):
            _trace_branches(progress, workflow, fan)
    return progress


def _successions(steps: list[Step]) -> Iterator[tuple[Step, Step]]:
    """Each step with the next. What follows reviews that ran side by side follows each of them."""
    for index, following in enumerate(steps[1:], 1):
        together = 0 if following.place else steps[index - 1].place
        yield from ((step, following) for step in steps[index - 1 - together : index])


def _trace_branches(progress: Progress, workflow: Workflow, fan: Topology) -> None:
    """A branch is no step of this run. It shows its child's state, or the most urgent item's."""
    for key, part in sorted(fan.parts.items(), key=lambda pair: _urgency(pair[1].state)):
        node_id = fan.subtasks[key].branch_in(workflow).id
        progress.marks[node_id] = Mark(*part.state, target=part.id)
        if part.child:
            progress.taken.update(workflow.edges_to(node_id))
        if fan.subtasks[key].is_ready:
            progress.taken.update(workflow.edges_from(node_id))


def _urgency(state: State) -> int:
    return ("neutral", "done", "failed", "running", "attention").index(state.tone)


def _edge_between(workflow: Workflow, step: Step, following: Step) -> Edge | None:
    """None where the run went a way that is not drawn."""
    if not step.is_drawn:
        return None
    edge = workflow.edge_for(step.node_id, step.verdict)
    edge = edge or workflow.edge_for(step.node_id, "approved")
    return edge if edge and edge.target == (following.stands_before or following.node_id) else None
