"""What is said to an agent while it works. It hears that at its next model call."""

from itertools import chain

from memory.credentials import InvalidCredential
from memory.messages.delivery import claim_messages, mark_delivered
from memory.messages.models import WAITING, Message
from projects.llm.prompts import render_prompt
from runs.agents.guidance.hearing import hear_guidance, unheard_guidance
from runs.agents.remembering.identity import agent_of
from runs.agents.tools.background import hear_of_lost_commands, lost_commands
from runs.agents.tools.memory import AcknowledgeMessage
from runs.engine.context import StepContext
from runs.engine.hand_edits import edits_of
from runs.engine.routing.reviewers import is_reviewer
from runs.guardrails.screening import Screen
from runs.models import Steering
from runs.wording import excerpt, named_paths

EVENT_CHARACTERS = 4000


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


def hear_of_hand_edits(context: StepContext) -> list[str]:
    """An agent that goes on after a wait is told which of its files a person has edited."""
    unheard = unheard_edits(context)
    for commit in unheard:
        context.journal.save(f"edited:{commit}", True)
    paths = sorted(map(context.project.from_folder, {*chain(*unheard.values())}))
    return [render_prompt("hand_edits", paths=named_paths(paths))]


def unheard_edits(context: StepContext) -> dict[str, list[str]]:
    return {
        edit["after"]: edit["paths"]
        for edit in edits_of(context.step)
        if edit["continued"] and f"edited:{edit['after']}" not in context.journal
    }


def hear_steering(context: StepContext) -> list[str]:
    texts = []
    for steering in unheard_steering(context):
        with context.journal.saving(f"steered:{steering.pk}", True):
            context.emit("agent.steered", steeringId=steering.pk, kind=steering.kind)
        texts.append(
            render_prompt("steering", steering=steering, is_judging=is_reviewer(context.node))
        )
    return texts


def unheard_steering(context: StepContext) -> list[Steering]:
    """What people have said to this run or its parent, and this agent has not yet heard."""
    said = Steering.objects.filter(run__in=[context.run.pk, context.run.parent_id])
    return [each for each in said if f"steered:{each.pk}" not in context.journal]


def messages_wait(context: StepContext) -> bool:
    if context.step.kind == "rai":  # No author can plead with the safety check.
        return False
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
        AcknowledgeMessage.call_for(context)
        context.emit(
            "memory.message_delivered",
            messageId=str(message.pk),
            sender=message.sender,
            recipient=message.recipient,
            text=excerpt(message.content, EVENT_CHARACTERS),
        )
    return [render_prompt("addressed_message", message=message) for message in messages]


# Whether anything waits for the step's agent, and how to take it and mark it delivered. Mostly
# nothing does, and then no transaction is opened.
SOURCES = (
    (unheard_guidance, hear_guidance),
    (unheard_edits, hear_of_hand_edits),
    (lost_commands, hear_of_lost_commands),
    (unheard_steering, hear_steering),
    (messages_wait, addressed_messages),
)
