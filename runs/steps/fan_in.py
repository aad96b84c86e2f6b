from runs.children.dispatch import await_children, complete, join_reports
from runs.children.revisions import project
from runs.commands.environment import move_to
from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.models import WorkPlan
from runs.values.merging import join


def perform(context: StepContext) -> Result:
    """Wait for every branch. Only their reports and declared files come back."""
    plan = context.run.plans.filter(kind=WorkPlan.Kind.FAN).latest("id")
    branches = await_children(context, plan, "fan_branch_failed")
    if context.run.head_commit != plan.base_commit:
        raise StepFailed("fan_base_changed", "The run's files changed while its branches worked.")
    move_to(
        context, project(context.bench.repository, plan.base_commit, branches, context.node.label)
    )
    context.hand_edits.inherit(branch.child for branch in branches if branch.child)
    join(context, branches)
    reports = join_reports(branches)
    complete(context, plan, reports)
    return Result(output=reports)
