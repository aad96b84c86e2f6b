"""What is said to an agent while it works. It hears that at its next model call."""

from runs.agents.hand_edits import hear_of_hand_edits, unheard_edits
from runs.agents.steering import hear_steering, unheard_steering
from runs.engine.context import StepContext
from runs.guardrails.screening import Screen
from runs.remembering.messages import addressed_messages, messages_wait

# Whether anything waits for the step's agent, and how to take it and mark it delivered. Mostly
# nothing does, and then no transaction is opened.
SOURCES = (
    (unheard_edits, hear_of_hand_edits),
    (unheard_steering, hear_steering),
    (messages_wait, addressed_messages),
)


def arrivals(context: StepContext, turn: int) -> list[str]:
    """Delivery and its journal entry are one transaction, so each text is heard exactly once."""
    key = f"heard:{turn}"
    is_new = key not in context.journal and f"response:{turn}" not in context.journal
    if is_new and (sources := [hear for waits, hear in SOURCES if waits(context)]):
        with context.lease.fenced():
            if texts := [text for hear in sources for text in hear(context)]:
                context.journal.save(key, texts)
    if key not in context.journal:
        return []
    return [Screen(context).incoming(text, "a message") for text in context.journal[key]]
