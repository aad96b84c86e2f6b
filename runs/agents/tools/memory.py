"""The team's memory and its messages. No tool takes a name for its caller."""

import json
from abc import abstractmethod
from typing import Any, Literal
from uuid import UUID

from django.core.exceptions import PermissionDenied
from pydantic import Field

from memory.actors import Agent
from memory.agent_memory.actions import record_memory
from memory.decisions.inbox import left_to_scribe, promote_own_entry, submit_entry
from memory.decisions.models import BOUNDARIES, Decision
from memory.messages.delivery import acknowledge_message
from memory.messages.models import MAX_MESSAGE, Message
from memory.messages.sending import send_message
from memory.records import MAX_CONTENT
from memory.search.ranking import look_up
from memory.sessions.actions import update_session
from projects.refusals import Refusal
from runs.agents.remembering.identity import agent_of
from runs.agents.tools.base import Call, Offer, Tool, ToolError
from runs.engine.context import StepContext
from runs.engine.events import scrub


class MemoryTool(Tool):
    needs_agent = True
    outlasts_run = True
    offered_as = Offer.NAMED

    def run(self, call: Call) -> str:
        """The write and its journal entry are one transaction, so a replay never writes twice."""
        context = call.context
        arguments = scrub(self.model_dump(exclude_none=True))
        try:
            with context.lease.fenced():
                result: str = context.journal.once(
                    f"effect:{call.key}", lambda: self.act(agent_of(context), arguments)
                )
        except (Refusal, PermissionDenied) as refusal:
            raise ToolError(str(refusal)) from refusal
        return result

    @abstractmethod
    def act(self, agent: Agent, arguments: dict[str, Any]) -> str:
        """``arguments`` are the tool's own, with secrets masked."""


class SearchMemory(MemoryTool):
    """Search the team's decisions and what you and your teammates learnt in earlier runs."""

    name = "search_memory"
    outlasts_run = False
    for_reviewers = True

    query: str = Field(min_length=1, max_length=1000, description="A few plain words")

    @classmethod
    def is_of_use(cls, context: StepContext) -> bool:
        return Decision.objects.filter(project=context.project).on_record().exists()

    def act(self, agent: Agent, arguments: dict[str, Any]) -> str:
        found = look_up(agent, arguments["query"])
        return json.dumps(found, ensure_ascii=False) if found else "Nothing in memory matches."


class SubmitDecision(MemoryTool):
    """Propose something that the whole team should keep beyond this run. Most steps have nothing.

    It reaches no teammate until an owner accepts it. A learning, pattern or update may become
    your own memory sooner, when the run completes.
    """

    name = "submit_decision"
    load_hint = "for the team to keep"
    for_reviewers = True

    type: Literal["learning", "pattern", "update", "architectural", "scope", "process", "technical"]
    title: str = Field(min_length=1, max_length=200)
    content: str = Field(min_length=1, max_length=MAX_CONTENT)
    rationale: str = Field("", max_length=MAX_CONTENT)

    def run(self, call: Call) -> str:
        if self.type in BOUNDARIES:
            PromoteDecision.call_for(call.context)  # Only the Coordinator has it to be told of.
        return super().run(call)

    def act(self, agent: Agent, arguments: dict[str, Any]) -> str:
        entry = submit_entry(agent, agent.project, **arguments)
        is_kept = left_to_scribe(agent.project, agent.root_run_id).contains(entry)
        waits_for = "the end of this run" if is_kept else "an owner"
        filed = f"Proposal {entry.pk} is in the inbox, where it waits for {waits_for}."
        if agent.is_coordinator and entry.type in BOUNDARIES:
            return f"{filed} {PromoteDecision.name} puts it to this run's reviewer too."
        return filed


class PromoteDecision(MemoryTool):
    """Promote an architectural or scope proposal that you submitted in this run.

    It binds every later run, if an owner agrees to it when approving this run's change.
    """

    name = "promote_decision"
    offered_as = Offer.UNSAID

    proposal_id: int = Field(ge=1, lt=2**63)

    def act(self, agent: Agent, arguments: dict[str, Any]) -> str:
        entry = promote_own_entry(agent, arguments["proposal_id"])
        return f"Proposal {entry.pk} goes to this run's review. Until then it binds nobody."


class RecordMemory(MemoryTool):
    """Keep a note for your own later runs: a fact about this project that took work to find."""

    name = "record_memory"
    load_hint = "a hard-won lesson, for your later runs"

    content: str = Field(min_length=1, max_length=MAX_CONTENT)
    type: Literal["learning", "pattern", "update"] = "learning"
    importance: Literal["high", "medium", "low"] = "medium"
    tags: str = Field("", max_length=300, description="Separated by commas.")

    def act(self, agent: Agent, arguments: dict[str, Any]) -> str:
        return f"Recorded as memory {record_memory(agent, agent.project, **arguments).pk}."


class UpdateSession(MemoryTool):
    """Replace parts of this run's working notes, which its later steps receive."""

    name = "update_session"

    focus_area: str | None = None
    active_issues: str | None = None
    summary: str | None = None

    def act(self, agent: Agent, arguments: dict[str, Any]) -> str:
        if not arguments:
            raise ToolError("Give focus_area, active_issues or summary.")
        update_session(agent, agent.project, **arguments)
        return "The session is updated."


class SendMessage(MemoryTool):
    """Leave a message for a teammate, who gets it if they work in the run later. Do not wait."""

    name = "send_message"
    for_reviewers = True

    recipient: str = Field(description="A teammate's name.")
    content: str = Field(min_length=1, max_length=MAX_MESSAGE)
    reply_to_id: UUID | None = None
    target_run_id: UUID | None = Field(None, description="Only for a run other than this one.")
    reference_kind: Literal["backlog_task", "work_plan", "finding"] | None = None
    reference_id: str | None = None

    def act(self, agent: Agent, arguments: dict[str, Any]) -> str:
        message = send_message(agent, **arguments)
        return f"Message {message.pk} is accepted. {message.recipient} has not seen it yet."


class AcknowledgeMessage(MemoryTool):
    """Confirm that you have received a message. That promises nothing more."""

    name = "acknowledge_message"
    offered_as = Offer.UNSAID
    for_reviewers = True

    message_id: UUID

    def act(self, agent: Agent, arguments: dict[str, Any]) -> str:
        message = Message.objects.addressed_to(agent).filter(pk=self.message_id).first()
        if message is None:
            raise ToolError("You have received no message of that id.")
        acknowledge_message(agent, message)
        return "Acknowledged."


REMEMBERING = (SearchMemory, SubmitDecision, PromoteDecision, RecordMemory, UpdateSession)
