from functools import partial

from projects.refusals import Refusal
from projects.squads.binding import built_in_member
from runs.agents.briefing import brief
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.models import Step
from runs.remembering.handover import hand_over
from runs.turns.taking import take_turn


def perform(context: StepContext) -> Result:
    """Write the run's summary. The work is done by now, so a failure here stays this step's own."""
    if context.run.parent_id:
        return Result(output="The parent run's Scribe covers this.", status=Step.Status.SKIPPED)
    context.on_close.append(partial(hand_over, context.run, context.settings.budget))
    try:
        member = built_in_member(context.project, "scribe")
        context.run.summary = scrub(take_turn(context, brief(context, member, "scribe", tools=())))
    except Refusal as failure:
        return Result(
            output=f"No summary was written. {failure.message}", status=Step.Status.FAILED
        )
    return Result(output=context.run.summary)
