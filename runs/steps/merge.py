from dataclasses import asdict
from itertools import count

from projects.mirror.writing import give_way
from runs.delivery.standing import delivery_of
from runs.engine.context import Result, StepContext
from runs.engine.environment import move_to
from runs.models import PendingRequest, Run, Step
from runs.steps.build_test import check_tree
from runs.workspace.delivery import LandingBlocked, Merge, TargetMoved, build_merge, land


def perform(context: StepContext) -> Result:
    """Land the approved tree on the target branch, as one commit."""
    if not context.run.has_unlanded_changes:
        return Result("merged", "There was nothing to merge.", Step.Status.SKIPPED)
    if delivery_of(context.run):
        why = "Nothing is merged here: this run delivers by pull request."
        return Result("merged", why, Step.Status.SKIPPED)
    context.announce("merge.started", branch=context.run.target_branch)
    attempts = (_attempt(context, number) for number in count(1))
    return next(result for result in attempts if result)


def _attempt(context: StepContext, number: int) -> Result | None:
    """None means that the branch must be looked at afresh."""
    run, blocked_key = context.run, f"blocked:{number}"
    if context.step.requests.filter(key=blocked_key).exists():
        return None
    # Journalled before the ref moves, so that a resumed step recognises its own commit.
    built = Merge(**context.journal.once(f"merge:{number}", lambda: asdict(_build(context))))
    if built.conflicts:
        files = "\n".join(f"- `{path}`" for path in built.conflicts)
        return _send_back(context, built, f"These files now hold conflict markers:\n\n{files}")
    if built.tree != run.tree_hash:
        failure = check_tree(context.within(f"merge:{number}"), built.commit, built.tree)
        if failure:
            return _send_back(context, built, f"Together they fail the checks: {failure}")
    try:
        _land(context, built)
    except TargetMoved:
        return None
    except LandingBlocked as blocked:
        kind = PendingRequest.Kind.LANDING_BLOCKED
        context.park(blocked_key, kind, blocked.message, {"paths": blocked.paths})
    run.landed_commit, run.landed_tree = built.commit, run.tree_hash
    context.announce("merge.completed", branch=run.target_branch, commit=built.commit)
    return Result("merged", f"Merged into {run.target_branch} as {built.commit[:8]}.")


def _land(context: StepContext, built: Merge) -> None:
    while True:
        try:
            return land(context.bench.repository, context.run.target_branch, built)
        except LandingBlocked as blocked:
            if not give_way(context.project, blocked.paths):
                raise


def commit_message(run: Run) -> str:
    body = "" if run.task == run.title else f"{run.task}\n\n"
    return f"{run.title}\n\n{body}Agentweaver-Run: {run.pk}\n"


def _build(context: StepContext) -> Merge:
    context.lease.checkpoint()
    run = context.run
    return build_merge(
        context.bench.repository,
        run.target_branch,
        run.head_commit,
        commit_message(run),
        since=run.landed_tree or run.base_tree,
    )


def _send_back(context: StepContext, built: Merge, problem: str) -> Result:
    """Move the run on top of the branch as it is now. The new tree needs new proofs."""
    run = context.run
    move_to(context, built.commit)
    run.base_commit, run.base_tree = built.target, context.bench.repository.tree_of(built.target)
    run.landed_tree = ""
    event = "merge.conflicted" if built.conflicts else "merge.failed"
    context.announce(event, branch=run.target_branch, paths=built.conflicts)
    moved = f"{run.target_branch} has moved on, and its new commits were merged into this change."
    return Result("blocked", f"{moved} {problem}")
