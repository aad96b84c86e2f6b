"""Messages from other agents, heard at the next model call."""

from memory.credentials import InvalidCredential
from memory.messages.delivery import claim_messages, mark_delivered
from memory.messages.models import WAITING, Message
from projects.prompts import render_prompt
from runs.engine.context import StepContext
from runs.remembering.identity import agent_of
from runs.wording import excerpt

EVENT_CHARACTERS = 4000


def messages_wait(context: StepContext) -> bool:
    return Message.objects.filter(
        project=context.project, status__in=WAITING, recipient=context.step.agent_name
    ).exists()


def addressed_messages(context: StepContext) -> list[str]:
    try:
        agent = agent_of(context)
    except InvalidCredential:  # A retired member finishes the step, and gets no more messages.
        return []
    messages = claim_messages(agent)
    for message in messages:
        mark_delivered(agent, message)
        context.emit(
            "memory.message_delivered",
            messageId=str(message.pk),
            sender=message.sender,
            recipient=message.recipient,
            text=excerpt(message.content, EVENT_CHARACTERS),
        )
    return [render_prompt("addressed_message", message=message) for message in messages]
