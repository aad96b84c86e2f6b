"""The Coordinator's two steps, which stand before the start of a coordinated run's workflow."""

from runs.models import Coordination, Run
from workflows.language import Node

OUTCOME = Node(id="coordinator:outcome", type="check", gate_kind="outcome-spec", label="Outcome")
PLAN = Node(id="coordinator:plan", type="check", gate_kind="work-plan", label="Work plan")

PRELUDE_NODES = {node.id: node for node in (OUTCOME, PLAN)}


def first_node(run: Run) -> Node | None:
    """None for a run that walks its workflow as drawn."""
    coordination = Coordination.objects.filter(run=run).first()
    if coordination is None:
        return None
    return PLAN if coordination.mode == Coordination.Mode.DIRECT else OUTCOME
