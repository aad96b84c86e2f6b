"""A conversation that ends in a typed result, which joins the context once it holds up."""

from functools import partial

from projects.llm.prompts import render_prompt
from projects.squads.models import Member
from runs.agents.briefs.briefing import brief
from runs.agents.scope_enforcement import Work, work_in_scope
from runs.agents.tools import WRITING
from runs.engine.context import StepContext
from runs.engine.exits import StepFailed
from runs.engine.values.merging import merge
from runs.guardrails.screening import Screen
from runs.steps.variants.shapes import Reproduction, StepResult, shape_of
from runs.steps.variants.verifying import doubt_about_file, doubt_about_test

MAX_ATTEMPTS = 3


def work_to_result(context: StepContext, member: Member, message: str) -> Work:
    node, doubt = context.node, ""
    shape = shape_of(node.variant, node.brainstorm, node.outputs)

    def as_report(answer: str) -> str:
        result = shape.model_validate_json(answer).model_dump()
        return render_prompt("variants/report", node=node, result=result)

    for number in range(1, MAX_ATTEMPTS + 1):
        attempt = context.within(f"attempt:{number}") if doubt else context
        told = brief(
            attempt, member, "typed_work", WRITING, shape, ends_in_result=True, doubt=doubt
        )
        work = work_in_scope(attempt, member, told, message, as_report=as_report)
        result = shape.model_validate_json(work.answer)
        doubt = attempt.journal.once("doubt", partial(_doubt, attempt, member, work, result))
        if not doubt:
            merge(context, result.values())
            return work
        shown = Screen(context).shown(doubt)
        attempt.announce("agent.corrected", "doubt", fault="result_not_confirmed", text=shown)
    raise StepFailed(
        "not_reproduced" if node.variant == "reproduce" else "result_not_confirmed",
        f"After {MAX_ATTEMPTS} attempts, {member.name}'s result still did not hold up. {shown}",
    )


def _doubt(context: StepContext, member: Member, work: Work, result: StepResult) -> str:
    commit, given = work.snapshot.commit, result.model_dump()
    if "reproduction" in given:
        return doubt_about_test(context, member, commit, Reproduction(**given["reproduction"]))
    if "note_path" in given:
        return doubt_about_file(context, commit, given["note_path"])
    return ""
