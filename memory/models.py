"""Each feature keeps its own models. Django finds them here."""

from memory.agent_memory.models import Memory, MemoryRevision
from memory.context.models import CoreContext
from memory.decisions.models import Decision, DecisionRevision, InboxEntry
from memory.messages.models import Message
from memory.scribe.models import RunLog
from memory.sessions.models import Session

__all__ = [
    "CoreContext",
    "Decision",
    "DecisionRevision",
    "InboxEntry",
    "Memory",
    "MemoryRevision",
    "Message",
    "RunLog",
    "Session",
]
