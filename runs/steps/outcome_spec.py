from django.utils import timezone
from pydantic import Field

from projects.prompts import render_prompt
from runs.agents.brief import Output
from runs.coordinator.consulting import consult
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.models import PendingRequest


class OutcomeSpec(Output):
    """Submit the outcome that you understand the person to want."""

    tool_name = "submit_outcome"

    desired_outcome: str = Field(min_length=1, description="What is true once the work is done.")
    scope: str = Field(description="What is part of the work, and what is not.")
    assumptions: list[str] = Field(default=[], max_length=12)
    clarifying_questions: list[str] = Field(default=[], max_length=5)


def perform(context: StepContext) -> Result:
    """The Coordinator says back what it takes the goal to be. Nothing starts until it is right."""
    coordination = context.run.coordination
    if "spec" not in context.journal:
        draft = consult(context, "outcome", OutcomeSpec, earlier=coordination.spec)
        with context.journal.saving("spec", True):
            coordination.spec = scrub(draft.model_dump())
            coordination.save(update_fields=["spec"])
    text = render_prompt("coordinator/spec", spec=coordination.spec)

    if coordination.autopilot:
        context.announce("coordinator.outcome_spec.confirmed", by="autopilot")
        coordination.confirmed_at = timezone.now()
        context.on_close.append(coordination.save)
        return Result(output=text)
    question = "Is this the outcome you want?"
    answer = context.ask("confirm", PendingRequest.Kind.OUTCOME_SPEC, question, spec=text).answer
    return Result("revise", answer["feedback"]) if answer["feedback"] else Result(output=text)
