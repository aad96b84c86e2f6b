"""The run that the canvas shows. Its id travels in the viewpoint, so it outlives a reload."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from projects.base.slots import Slot
from projects.models import Project
from workflows.editor.running.single_step import fingerprint
from workflows.language import Edge, Node, Workflow
from workflows.templatetags.workflow_graph import Mark


@dataclass(frozen=True)
class WatchedRun:
    workflow: Workflow
    """As the run has pinned it, without the steps of those that it calls."""
    is_step_try: bool
    marks: Mapping[str, Mark]
    taken: set[Edge]
    task: str
    context: Mapping[str, object]

    def marks_on(self, sketch: Workflow) -> dict[str, Mark]:
        """A step that has been edited since is not the one that ran, and shows no state."""
        same = (node.id for node in sketch.nodes if self._has(node))
        return {node_id: self.marks[node_id] for node_id in same if node_id in self.marks}

    def is_of(self, sketch: Workflow) -> bool:
        return any(map(self._has, sketch.nodes)) if self.is_step_try else self.workflow == sketch

    def _has(self, node: Node) -> bool:
        if self.is_step_try:
            return fingerprint(node) == self.workflow.version
        return node == self.workflow.nodes_by_id.get(node.id)


find_watched_run: Slot[[Project, UUID], WatchedRun | None] = Slot("find_watched_run")
