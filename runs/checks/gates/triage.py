"""Whether a failed check is the change's doing: the same commands run on the base commit."""

from runs.checks.commands.clean_copy import run_clean
from runs.checks.commands.running import Outcome, failure_of
from runs.engine.context import StepContext
from runs.models import Proof


def triage(context: StepContext, failed: list[Outcome]) -> Proof.Cause:
    """``failed`` ends with the command that failed."""
    run = context.run
    if not run.has_changes:
        return Proof.Cause.BASE
    commands = [outcome["command"] for outcome in failed]
    on_base = run_clean(context, "triage", run.base_commit, commands, purpose="baseline")[
        "outcomes"
    ]
    fails_alike = failure_of(on_base) and _ending(on_base) == _ending(failed)
    return Proof.Cause.BASE if fails_alike else Proof.Cause.CHANGE


def _ending(outcomes: list[Outcome]) -> tuple[int, int, bool]:
    return len(outcomes), outcomes[-1]["exit_code"], outcomes[-1]["timed_out"]
