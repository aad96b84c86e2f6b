"""What is said to an agent while it works. It hears that at its next model call."""

from collections.abc import Callable

from runs.agents.steering import hear_steering
from runs.engine.context import StepContext
from runs.guardrails.screening import Screen
from runs.remembering.messages import addressed_messages

# Each returns the texts that wait for the step's agent, and marks them delivered.
SOURCES: tuple[Callable[[StepContext], list[str]], ...] = (hear_steering, addressed_messages)


def arrivals(context: StepContext, turn: int) -> list[str]:
    """Delivery and its journal entry are one transaction, so each text is heard exactly once."""
    key = f"heard:{turn}"
    if key not in context.journal and f"response:{turn}" not in context.journal:
        with context.lease.fenced():
            if texts := [text for source in SOURCES for text in source(context)]:
                context.journal.save(key, texts)
    if key not in context.journal:
        return []
    return [Screen(context).incoming(text, "a message") for text in context.journal[key]]
