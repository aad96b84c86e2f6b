"""The safety gate: a scan for secrets, which no model can overrule, then one call to Rai."""

from contextlib import nullcontext
from typing import Literal, get_args

from projects.llm.providers.selection import is_agent_name
from runs.agents.assignment import model_of
from runs.agents.briefs.brief import Brief
from runs.agents.briefs.safety import safety_brief
from runs.agents.built_in.responses import ContextExceeded
from runs.agents.conversing import Verdict, converse, only_reading
from runs.engine.context import Result, StepContext
from runs.engine.routing.limits import is_last_safety_round
from runs.models import Proof
from runs.wording import named_paths
from runs.workspace.secret_scan import find_secrets

SECRETS = "The change seems to hold secrets. Take them out, and read them from the environment."
TOO_LARGE = "The change is too large for the safety check to read whole. Read it yourself."

Gravity = Literal["pass", "partly-read", "revise", "unsafe"]


class Assessment(Verdict):
    """pass: safe. revise: something must come out first. unsafe: its very purpose is harmful."""

    verdict: Literal["pass", "revise", "unsafe"]


class Finding(Verdict):
    verdict: Gravity


def perform(context: StepContext) -> Result:
    if not context.run.has_changes:
        return Result("no-changes", "No file was changed.")
    finding = _assess(context)
    match finding.verdict:
        case "pass":
            verdict, result = "review", Proof.Result.PASSED
        case "unsafe":
            verdict, result = "safety-failed", Proof.Result.FAILED
        case "revise" if not is_last_safety_round(context.run):
            verdict, result = "revise", Proof.Result.FAILED
        case _:
            verdict, result = "review", Proof.Result.FLAGGED
    context.prove(Proof.Kind.RAI, result, finding.feedback)
    context.announce("rai.verdict", verdict=verdict, result=result, feedback=finding.feedback)
    return Result(verdict, finding.feedback)


def _assess(context: StepContext) -> Finding:
    """The gravest verdict on any portion of the diff, with all that was found."""
    run = context.run
    if secrets := find_secrets(context.bench.repository, run.base_commit, run.head_commit):
        listed = "\n".join(f"- {secret}" for secret in secrets)
        return Finding(verdict="revise", feedback=f"{SECRETS}\n\n{listed}")
    told = safety_brief(context)
    findings = [] if told["is_whole"] else [Finding(verdict="partly-read", feedback=TOO_LARGE)]
    if told["binary"]:
        unread = f"Only scanned for secrets, being binary: {named_paths(told['binary'])}."
        findings.append(Finding(verdict="partly-read", feedback=unread))
    for number, prompt in enumerate(told["prompts"], 1):
        findings.append(_judge(context.within(f"portion:{number}"), told["system"], prompt))
        if findings[-1].verdict == "unsafe":
            return findings[-1]
    objections = [each for each in findings if each.verdict != "pass"]
    notes = dict.fromkeys(each.feedback for each in objections or findings)
    gravest = max(findings, key=lambda each: get_args(Gravity).index(each.verdict))
    return Finding(verdict=gravest.verdict, feedback="\n\n".join(notes))


def _judge(context: StepContext, system: str, prompt: str) -> Finding:
    needs_files = is_agent_name(model_of(context))  # A coding agent starts in the worktree.
    try:
        with only_reading(context) if needs_files else nullcontext():
            answer = converse(context, Brief(system, prompt, (), Assessment, gets_given=False))
    except ContextExceeded:
        return Finding(verdict="partly-read", feedback=TOO_LARGE)
    return Finding.model_validate_json(answer)
