"""The run that the canvas shows. Its id travels in the viewpoint, so it outlives a reload."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from projects.base.slots import Slot
from projects.models import Project
from workflows.editor.running.single_step import alone
from workflows.language import Edge, Workflow
from workflows.templatetags.workflow_graph import Mark


@dataclass(frozen=True)
class WatchedRun:
    workflow: Workflow
    """As the run has pinned it."""
    is_step_try: bool
    marks: Mapping[str, Mark]
    taken: set[Edge]
    task: str
    context: Mapping[str, object]

    def marks_on(self, sketch: Workflow) -> dict[str, Mark]:
        """A step that has been edited since is not the one that ran, and shows no state."""
        ran = self.workflow.nodes_by_id
        if self.is_step_try:
            same = [n for n in sketch.nodes if alone(n) == ran[self.workflow.start]]
        else:
            same = [n for n in sketch.nodes if n == ran.get(n.id)]
        return {node.id: self.marks[node.id] for node in same if node.id in self.marks}

    def is_of(self, sketch: Workflow) -> bool:
        if self.is_step_try:
            return self.workflow.node(self.workflow.start) in map(alone, sketch.nodes)
        return self.workflow == sketch


find_watched_run: Slot[[Project, UUID], WatchedRun | None] = Slot("find_watched_run")
