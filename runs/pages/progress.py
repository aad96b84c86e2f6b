"""How far a run has come, as marks on its pinned graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from runs.models import Step
from runs.pages.timeline import Chapter
from workflows.language import Edge, Workflow
from workflows.templatetags.workflow_graph import Mark


@dataclass
class Progress:
    marks: dict[str, Mark] = field(default_factory=dict)
    taken: set[Edge] = field(default_factory=set)
    added: dict[str, tuple[Step, Mark]] = field(default_factory=dict)
    """The steps that landing added, which the graph does not draw."""


def trace(workflow: Workflow, chapters: Sequence[Chapter]) -> Progress:
    progress = Progress()
    for chapter in chapters:
        step = chapter.step
        mark = Mark(*chapter.state, visits=step.visit, target=chapter.id)
        if step.destination:
            progress.added[step.node_id] = (step, mark)
        else:
            progress.marks[step.node_id] = mark
    for step, following in pairwise(chapter.step for chapter in chapters):
        if edge := _edge_between(workflow, step, following):
            progress.taken.add(edge)
    return progress


def _edge_between(workflow: Workflow, step: Step, following: Step) -> Edge | None:
    """None where the run went a way that is not drawn."""
    if step.destination:
        return None
    edge = workflow.edge_for(step.node_id, step.verdict)
    edge = edge or workflow.edge_for(step.node_id, "approved")
    return edge if edge and edge.target == (following.destination or following.node_id) else None
