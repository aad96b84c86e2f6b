"""Whether a failed check is the change's doing: the same commands run on the base commit."""

from runs.commands.running import Outcome, failure_of, run_commands
from runs.engine.context import StepContext
from runs.models import Proof


def triage(context: StepContext, failed: list[Outcome]) -> Proof.Cause:
    """``failed`` ends with the command that failed. The worktree is left at the run's commit."""
    run, worktree = context.run, context.bench.worktree
    if not run.has_changes:
        return Proof.Cause.BASE
    commands = tuple(outcome["command"] for outcome in failed)
    installed = worktree.fingerprint()
    worktree.restore(run.base_commit)
    context.journal.once("triage:ignored", worktree.remove_ignored)
    # What is installed is then part of the change, and could break the base commit too.
    is_comparable = not context.settings.setup or worktree.fingerprint() == installed
    on_base = []
    if is_comparable:
        network = context.settings.sandbox.network_enabled
        on_base = run_commands(context, "triage", commands, purpose="baseline", network=network)
    worktree.restore(run.head_commit)
    worktree.remove_ignored()
    fails_alike = failure_of(on_base) and _ending(on_base) == _ending(failed)
    return Proof.Cause.BASE if fails_alike else Proof.Cause.CHANGE


def _ending(outcomes: list[Outcome]) -> tuple[int, int, bool]:
    return len(outcomes), outcomes[-1]["exit_code"], outcomes[-1]["timed_out"]
