from runs.agents.assignment import member_for
from runs.agents.briefing import brief
from runs.agents.tools import WRITING
from runs.commands.environment import open_worktree_meanwhile
from runs.coordinator.producing import produce
from runs.engine.context import Result, StepContext
from runs.engine.landing import FIX
from runs.engine.routing import last_writer
from runs.turns.amends import keep_in_scope
from runs.turns.fixer import fix
from runs.turns.taking import take_turn
from runs.variants.working import work_to_result


def perform(context: StepContext) -> Result:
    """An agent works on the files. What it leaves behind becomes the run's tree."""
    run, step = context.run, context.step
    if context.node is FIX:
        return fix(context)
    if step.is_drawn and run.plans.filter(node_id=step.node_id).exists():
        return produce(context)
    open_worktree_meanwhile(context)
    # Rework that the workflow does not draw falls to whoever wrote the change.
    writer = None if step.is_drawn else last_writer(run, context.workflow)
    owner = writer if writer and writer.type == "prompt" else context.node
    member = member_for(run, owner)
    message = f"{step.label} ({member.name})"
    if context.node.has_typed_result:
        snapshot, report = work_to_result(context, member, message)
    else:
        told = brief(context, member, "turn", WRITING)
        report = take_turn(context, told)
        snapshot, report = keep_in_scope(
            context, member, run.head_commit, message, report, is_json=told.wants_json
        )
    step.wrote_files = snapshot.tree != run.tree_hash
    run.head_commit, run.tree_hash = snapshot.commit, snapshot.tree
    return Result(output=report)
