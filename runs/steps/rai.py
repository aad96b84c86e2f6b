from typing import Literal

from projects.squads.binding import built_in_member
from runs.agents.tools import READING
from runs.engine.context import Result, StepContext
from runs.engine.limits import is_last_safety_round
from runs.models import Proof
from runs.turns.judging import Verdict, judge
from runs.workspace.secret_scan import find_secrets


class Assessment(Verdict):
    """Give your verdict: pass if the change is safe, or revise if something must come out first.

    unsafe ends the run. Use it only when the purpose of the change is itself harmful.
    """

    verdict: Literal["pass", "revise", "unsafe"]


def perform(context: StepContext) -> Result:
    """The safety gate: a scan for secrets, which no model can overrule, then Rai's judgement."""
    if not context.run.has_changes:
        return Result("no-changes", "No file was changed.")
    assessment = _assess(context)
    match assessment.verdict:
        case "pass":
            verdict, result = "review", Proof.Result.PASSED
        case "unsafe":
            verdict, result = "safety-failed", Proof.Result.FAILED
        case "revise" if not is_last_safety_round(context.run):
            verdict, result = "revise", Proof.Result.FAILED
        case _:
            verdict, result = "review", Proof.Result.FLAGGED
    context.prove(Proof.Kind.RAI, result, assessment.feedback)
    context.announce("rai.verdict", verdict=verdict, result=result, feedback=assessment.feedback)
    return Result(verdict, assessment.feedback)


def _assess(context: StepContext) -> Assessment:
    run = context.run
    if findings := find_secrets(context.bench.repository, run.base_commit, run.head_commit):
        listed = "\n".join(f"- {finding}" for finding in findings)
        advice = (
            "The change seems to hold secrets. Take them out, and read them from the environment."
        )
        return Assessment(verdict="revise", feedback=f"{advice}\n\n{listed}")
    return judge(context, built_in_member(context.project, "rai"), "rai", READING, Assessment)
