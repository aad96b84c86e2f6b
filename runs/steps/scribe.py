from functools import partial

from django.utils import timezone

from projects.base.connections import release_connection
from projects.refusals import Refusal
from projects.squads.binding import built_in_member
from runs.agents.briefs.briefing import brief
from runs.agents.conversing import converse
from runs.agents.remembering.handover import hand_over
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.engine.exits import Parked, StepFailed
from runs.engine.routing.required_gates import is_after_landing
from runs.models import Step

PATIENCE_SECONDS = 5


def perform(context: StepContext) -> Result:
    """Write the run's summary. The work is done by now, so a failure here stays this step's own."""
    if context.run.parent_id:
        return Result(output="The parent run's Scribe covers this.", status=Step.Status.SKIPPED)
    context.on_close.append(partial(hand_over, context.run))
    try:
        context.run.summary = scrub(_summary(context))
    except Refusal as failure:
        return Result(
            output=f"No summary was written. {failure.message}", status=Step.Status.FAILED
        )
    return Result(output=context.run.summary)


def _summary(context: StepContext, *, may_retry: bool = True) -> str:
    """A landed change must not show as paused. One short wait is sat out, and any other fails."""
    try:
        member = built_in_member(context.project, "scribe")
        return converse(context, brief(context, member, "scribe", tools=()))
    except Parked as parked:
        if not is_after_landing(context.run, context.step):
            raise
        wait = parked.request
    seconds = (wait.wake_at - timezone.now()).total_seconds() if wait.wake_at else None
    if not may_retry or seconds is None or seconds > PATIENCE_SECONDS:
        raise StepFailed(wait.kind, wait.message)
    release_connection()
    context.lease.stopped.wait(seconds)
    return _summary(context, may_retry=False)
