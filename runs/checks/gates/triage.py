"""Whether a failed check is the change's doing: by the project's rules, or else the base commit."""

from typing import NamedTuple

from projects.settings.destructive import occurs
from runs.checks.commands.clean_copy import run_clean
from runs.checks.commands.running import Outcome, failure_of
from runs.engine.context import StepContext
from runs.models import Proof

FLAKY = "flaky"
FAILS_ON_BASE = "It fails without the change too."


class Rule(NamedTuple):
    kind: str = ""
    pattern: str = ""

    def __str__(self) -> str:
        return f"The output matches the project's `{self.kind}` rule `{self.pattern}`."


def matching_rule(context: StepContext, outcomes: list[Outcome]) -> Rule:
    """The first to occur in what the failed command printed. It has no kind if none does."""
    if not failure_of(outcomes):
        return Rule()
    output = "\n".join(outcomes[-1]["output"].splitlines())
    kinds = vars(context.settings.triage).items()
    rules = (Rule(kind, pattern) for kind, patterns in kinds for pattern in patterns)
    return next((rule for rule in rules if occurs(f"(?m){rule.pattern}", output)), Rule())


def triage(context: StepContext, failed: list[Outcome]) -> tuple[Proof.Cause, str]:
    """The cause, and what shows it. ``failed`` ends with the command that failed."""
    run, rule = context.run, matching_rule(context, failed)
    if rule.kind == Proof.Cause.ENVIRONMENT:
        return Proof.Cause.ENVIRONMENT, str(rule)
    if not run.has_changes:
        return Proof.Cause.BASE, FAILS_ON_BASE
    if rule.kind == Proof.Cause.CHANGE:
        return Proof.Cause.CHANGE, str(rule)
    commands = [outcome["command"] for outcome in failed]
    on_base = run_clean(context, "triage", run.base_commit, commands, purpose="baseline")[
        "outcomes"
    ]
    fails_alike = failure_of(on_base) and _ending(on_base) == _ending(failed)
    return (Proof.Cause.BASE, FAILS_ON_BASE) if fails_alike else (Proof.Cause.CHANGE, "")


def _ending(outcomes: list[Outcome]) -> tuple[int, int, bool]:
    return len(outcomes), outcomes[-1]["exit_code"], outcomes[-1]["timed_out"]
