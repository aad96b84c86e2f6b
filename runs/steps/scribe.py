from functools import partial

from runs.agents.remembering.description import summary_of
from runs.agents.remembering.handover import hand_over
from runs.engine.context import Result, StepContext
from runs.models import Step


def perform(context: StepContext) -> Result:
    """Sum the run up from its record, and hand it over for filing. No model is asked here."""
    if context.run.parent_id:
        return Result(output="The parent run's Scribe covers this.", status=Step.Status.SKIPPED)
    context.on_close.append(partial(hand_over, context.run))
    context.run.summary = summary_of(context.run)
    return Result(output=context.run.summary)
