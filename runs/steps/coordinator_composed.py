from runs.children.assembly import carry_out
from runs.children.dispatch import unfinished_plan
from runs.coordinator.planning import decompose, save_plan
from runs.engine.context import Result, StepContext
from runs.models import WorkPlan


def perform(context: StepContext) -> Result:
    """The Coordinator divides this stage into subtasks, now that it can see what they must be."""
    plan = unfinished_plan(context, context.node.id)
    if plan is None:
        draft = decompose(context, context.node.prompt, "composed_decomposition_failed")
        with context.lease.fenced():
            plan = save_plan(
                context, context.node, WorkPlan.Kind.COMPOSED, draft.reason, draft.subtasks
            )
    return carry_out(context, plan)
