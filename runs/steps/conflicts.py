from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.landing.conflicts import unresolved
from runs.models import Proof
from runs.wording import named_paths

MAX_ROUNDS = 3


def perform(context: StepContext) -> Result:
    """After a conflict with the target or a hand edit, no tree with a marker goes on."""
    run = context.run
    left = unresolved(context.bench.repository, run.base_commit, run.head_commit, run.conflicts)
    if not left:
        context.prove(Proof.Kind.CONFLICTS, Proof.Result.PASSED)
        return Result("pass", "No conflict marker is left.")
    problem = f"A conflict is not resolved in {named_paths(left)}."
    failures = run.steps.since_last_review().filter(kind="conflicts", verdict="request-changes")
    if failures.count() + 1 >= MAX_ROUNDS:
        kept = f"The work is on the branch {run.worktree_branch}."
        raise StepFailed("merge_conflict_unresolved", f"{problem} {kept}")
    context.prove(Proof.Kind.CONFLICTS, Proof.Result.FAILED, problem)
    return Result(
        "request-changes",
        f"{problem} Remove every `<<<<<<<`, `=======` and `>>>>>>>` line, and rename or delete "
        "any file that git set aside under a name with `~`.",
    )
