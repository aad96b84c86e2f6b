from runs.coordinator.planning import decompose, save_plan
from runs.coordinator.producing import produce
from runs.engine.context import Result, StepContext
from runs.models import WorkPlan


def perform(context: StepContext) -> Result:
    """The Coordinator divides this stage into subtasks, now that it can see what they must be."""
    if not context.run.plans.filter(node_id=context.node.id).exists():
        draft = decompose(context, context.node.prompt, "composed_decomposition_failed")
        with context.lease.fenced():
            save_plan(context, context.node, WorkPlan.Kind.COMPOSED, draft.reason, draft.subtasks)
    return produce(context)
