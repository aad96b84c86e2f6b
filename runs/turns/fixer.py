"""The fix step, which no workflow draws: for a failure that plain rework will not mend."""

from runs.agents.assignment import member_for
from runs.agents.briefing import brief
from runs.agents.tools import WRITING
from runs.commands.environment import open_worktree
from runs.engine.context import Result, StepContext
from runs.engine.limits import fixer_is_spent
from runs.engine.routing import last_writer
from runs.models import PendingRequest, Proof
from runs.turns.amends import keep_in_scope
from runs.turns.taking import take_turn


def fix(context: StepContext) -> Result:
    run, step = context.run, context.step
    failed = run.proofs.exclude(cause="").latest("pk")
    is_inherited = failed.cause == Proof.Cause.BASE
    if fixer_is_spent(run, step):
        how = f"fail on {run.target_branch} too" if is_inherited else "keep failing on this change"
        context.ask(
            "fix",
            PendingRequest.Kind.CHECKS_FAILING,
            f"The checks {how}, and the fixer has no rounds left. "
            "Allow one more round, or cancel the run.",
            cause=failed.cause,
            failure=failed.note,
        )
    open_worktree(context)
    writer = last_writer(run, context.workflow)
    member = member_for(run, writer if writer and writer.type == "prompt" else context.node)
    report = take_turn(context, brief(context, member, "fix", WRITING, is_inherited=is_inherited))

    message = f"{step.label} ({member.name})"
    snapshot, report = keep_in_scope(context, member, run.head_commit, message, report)
    step.wrote_files = snapshot.tree != run.tree_hash
    run.head_commit, run.tree_hash = snapshot.commit, snapshot.tree
    return Result(output=report)
