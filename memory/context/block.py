"""The block of JSON that an agent receives, and the budget that it must fit."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from memory.agent_memory.models import Memory
from memory.context.models import core_context_of
from memory.context.terse import compress
from memory.decisions.models import Decision
from memory.sessions.models import Session
from projects.models import Project
from projects.refusals import Unprocessable

SCHEMA = "agentweaver.untrusted-context.v1"
MAX_CHARACTERS = 16_000  # 4,000 tokens, at four characters each.


@dataclass(frozen=True)
class Block:
    decisions: list[Decision]
    project_context: str = ""
    memories: list[Memory] = field(default_factory=list)
    session: Session | None = None
    is_terse: bool = False
    """Compress all but the decisions, which bind as they were worded."""

    @property
    def text(self) -> str:
        """Empty when there is nothing to remember."""
        # An agent may rewrite its run's notes, which must not then pass for a person's.
        notes, author = (self.session.notes, self.session.updated_by) if self.session else ({}, "")
        say: Callable[[str], str] = compress if self.is_terse else str
        notes = {name: say(note) for name, note in notes.items()}
        layers = {
            "decisions": [
                {"type": d.type, "title": d.title, "content": d.content} for d in self.decisions
            ],
            "project_context": say(self.project_context),
            "memories": [
                {"type": m.type, "agent": m.agent_name, "trust": m.trust, "content": say(m.content)}
                for m in self.memories
            ],
            "session": notes and {"last_written_by": author, **notes},
        }
        present = {name: layer for name, layer in layers.items() if layer}
        return json.dumps({"schema": SCHEMA, **present}, ensure_ascii=False) if present else ""

    @property
    def fits(self) -> bool:
        return len(self.text) <= MAX_CHARACTERS


def binding_block(project: Project) -> Block:
    return Block(list(Decision.objects.filter(project=project).binding().order_by("pk")))


def require_fit(block: Block) -> None:
    if not block.fits:
        what = "decisions and the core context" if block.project_context else "decisions"
        raise Unprocessable(
            "decisions_exceed_budget",
            f"The binding {what} come to {len(block.text):,} characters, and an agent's memory "
            f"holds {MAX_CHARACTERS:,}. Decisions are never trimmed, so shorten, supersede or "
            "archive some in Team Memory.",
        )


def require_within_budget(project: Project) -> None:
    """Refuse the write that overfills the budget, rather than every run after it."""
    require_fit(replace(binding_block(project), project_context=core_context_of(project).content))
