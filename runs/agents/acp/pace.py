"""Whether an agent is getting anywhere with what it was asked.

``max_turns`` bounds its rounds. This bounds each one: a model call, or a batch of tool calls.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from acp import schema
from django.conf import settings

from projects.refusals import Refusal

MAX_ROUND_CHARACTERS = 1_000_000


class AgentEnded(Refusal):
    """Its process went away, or got nowhere. A new one may do better."""


class Pace:
    def __init__(self, label: str) -> None:
        self._label = label
        self._heard_at = self._round_began_at = time.monotonic()
        self._characters = 0
        self._open_calls: set[str] = set()
        self._ended_calls: set[str] = set()

    def hear(self, update: object) -> None:
        """Any other update, such as an empty one, may be a mere keep-alive."""
        match update:
            case (
                schema.AgentMessageChunk(content=schema.TextContentBlock(text=text))
                | schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text))
            ) if text:
                self._characters += len(text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._follow(update.tool_call_id, update.status in ("completed", "failed"))
            case _:
                return
        self._heard_at = time.monotonic()

    @contextmanager
    def answering(self) -> Iterator[None]:
        """The time that we take to answer the agent is not held against it."""
        asked_at = time.monotonic()
        yield
        self._heard_at = time.monotonic()
        self._round_began_at += self._heard_at - asked_at

    def require_progress(self) -> None:
        patience = settings.AGENTWEAVER_AGENT_SILENCE_SECONDS
        deadline = settings.AGENTWEAVER_MODEL_DEADLINE_SECONDS
        if self._characters > MAX_ROUND_CHARACTERS:
            message = f"{self._label} ran past {MAX_ROUND_CHARACTERS:,} characters in one answer."
            raise Refusal("agent_failed", message)
        if time.monotonic() - self._heard_at > patience:
            raise AgentEnded("agent_ended", f"{self._label} said nothing for {patience:g} seconds.")
        if time.monotonic() - self._round_began_at > deadline:
            raise AgentEnded(
                "agent_ended",
                f"{self._label} spent more than {deadline:g} seconds on one answer or one batch of "
                "tool calls. A site admin can raise AGENTWEAVER_MODEL_DEADLINE_SECONDS.",
            )

    def _follow(self, call_id: str, is_over: bool) -> None:
        if call_id in self._ended_calls:
            return
        was_idle = not self._open_calls
        self._open_calls.add(call_id)
        if is_over:
            self._open_calls.remove(call_id)
            self._ended_calls.add(call_id)
        if was_idle or not self._open_calls:
            self._round_began_at, self._characters = time.monotonic(), 0
