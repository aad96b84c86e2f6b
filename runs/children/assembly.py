"""Carrying out a plan, from its first child to one combined tree."""

from runs.children.dispatch import await_children, complete, join_reports
from runs.children.merging import combine, resolutions
from runs.commands.environment import move_to
from runs.engine.context import Result, StepContext
from runs.models import WorkPlan


def carry_out(context: StepContext, plan: WorkPlan) -> Result:
    """Dispatch the plan, wait for it, and make its combined work the run's tree."""
    subtasks = await_children(context, plan, "subtask_failed")
    if plan.status != WorkPlan.Status.ASSEMBLING:
        with context.lease.fenced():
            plan.status = WorkPlan.Status.ASSEMBLING
            plan.save(update_fields=["status"])
            context.emit("coordinator.children_complete", workPlanId=plan.pk)
            context.emit("coordinator.assembly_started", workPlanId=plan.pk)

    # A subtask's commit holds its predecessors' work already, with their conflicts resolved.
    built_upon = {key for subtask in subtasks for key in subtask.depends_on}
    before = context.run.tree_hash
    move_to(context, combine(context, (each for each in subtasks if each.key not in built_upon)))
    context.step.wrote_files = context.run.tree_hash != before

    reports = "\n\n".join([join_reports(subtasks), *resolutions(context)])
    complete(context, plan, reports)
    context.on_close.append(
        lambda: context.emit(
            "coordinator.assembly_completed", workPlanId=plan.pk, treeHash=plan.tree_hash
        )
    )
    return Result(output=reports)
