"""The steps that stand before the start of a workflow: the Coordinator's two, or a revert."""

from runs.engine.pull_requests import round_of
from runs.models import Coordination, Run
from workflows.language import Node

OUTCOME = Node(id="coordinator:outcome", type="check", gate_kind="outcome-spec", label="Outcome")
PLAN = Node(id="coordinator:plan", type="check", gate_kind="work-plan", label="Work plan")
REVERT = Node(id="landing:revert", type="check", gate_kind="revert", label="Revert")

PRELUDE_NODES = {node.id: node for node in (OUTCOME, PLAN, REVERT)}


def first_node(run: Run) -> Node | None:
    """None for a run that walks its workflow as drawn."""
    if run.reverts_id and not run.follows_id:
        return REVERT
    coordination = Coordination.objects.filter(run=run).first()
    if coordination is None or round_of(run):
        return None
    return PLAN if coordination.mode == Coordination.Mode.DIRECT else OUTCOME
