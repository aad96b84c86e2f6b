"""An agent's own search. It finds nothing that could not also be compiled for that agent."""

from typing import Any

from memory.actors import Agent
from memory.agent_memory.models import Memory, reaches
from memory.decisions.models import LESSONS, Decision
from memory.search.ranking import by_relevance
from memory.search.words import mentioning, words_of

MAX_RESULTS = 8


def look_up(agent: Agent, query: str) -> list[dict[str, Any]]:
    words = " ".join(words_of(query))
    if not words:
        return []
    # A lesson in the ledger is found through the memory that carries it.
    ledger = Decision.objects.filter(project=agent.project).in_force().exclude(type__in=LESSONS)
    decisions = ledger.filter(mentioning(words, "title", "content", "rationale"))[:MAX_RESULTS]
    memories = Memory.objects.filter(reaches(agent.name), project=agent.project)
    return [{"decision": decision.pk, **decision.wording} for decision in decisions] + [
        {
            "memory": m.pk,
            "type": m.type,
            "agent": m.agent_name,
            "trust": m.trust,
            "content": m.content,
        }
        for m in by_relevance(memories, query, MAX_RESULTS).related
    ]
