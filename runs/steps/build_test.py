from runs.engine.commands import failure_of, may_run, run_commands
from runs.engine.context import Result, StepContext
from runs.engine.environment import open_worktree, refresh_dependencies
from runs.engine.exits import StepFailed
from runs.models import Proof

UNVERIFIED = "This project has no checks, so nothing was built or tested."


def perform(context: StepContext) -> Result:
    """The engine runs the project's checks, and their exit codes decide. No model has a say."""
    if failure := check_tree(context, context.run.head_commit, context.run.tree_hash):
        return Result("request-changes", failure)
    return Result("approved", context.proofs[-1].note)


def check_tree(context: StepContext, commit: str, tree: str) -> str:
    """Prove ``tree`` with the project's checks. Returns what failed, if anything."""
    commands, key = context.settings.default_checks, f"checks:{tree}"
    if not commands:
        context.prove(Proof.Kind.CHECKS, Proof.Result.UNVERIFIED, UNVERIFIED, tree_hash=tree)
        return ""
    open_worktree(context)
    if not may_run(context, key, "\n".join(commands)):
        raise StepFailed("checks_denied", "The project's checks were not allowed to run.")

    worktree = context.bench.worktree
    worktree.restore(commit)
    outcomes = []
    if failure := refresh_dependencies(context, key):
        failure = f"Setup failed with the new dependency files: {failure}"
    else:
        network = context.settings.sandbox.network_enabled
        outcomes = run_commands(context, key, commands, purpose="check", network=network)
        failure = failure_of(outcomes)
    worktree.restore(context.run.head_commit)  # Whatever the checks wrote is no part of the change.

    context.prove(
        Proof.Kind.CHECKS,
        Proof.Result.FAILED if failure else Proof.Result.PASSED,
        failure or "Passed: " + ", ".join(f"`{command}`" for command in commands),
        tree_hash=tree,
        commands=[{"command": o["command"], "exit_code": o["exit_code"]} for o in outcomes],
    )
    return failure
