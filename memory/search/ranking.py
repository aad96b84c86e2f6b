"""Ordering memories by how much they have to do with a text.

The index says which memories hold a word. Each word then counts for its rarity, which PostgreSQL's
own ranking ignores. Memories that hold the same words tie, so importance and age have a say.
"""

from dataclasses import dataclass
from math import log
from typing import Any

from django.db.models import Case, Count, Func, IntegerField, Q, Value, When, Window

from memory.actors import Agent
from memory.agent_memory.models import Memory, MemoryQuerySet, reaches
from memory.decisions.models import LESSONS, Decision
from memory.search.index import holding
from memory.search.words import mentioning, words_of

MAX_RESULTS = 8


@dataclass(frozen=True)
class Ranking:
    related: list[Memory]
    related_count: int
    """How many are related, beyond the limit too."""
    unrelated: list[Memory]
    """The most important of the rest, as far as the limit has room."""


def by_relevance(memories: MemoryQuerySet, text: str, limit: int) -> Ranking:
    cases = [
        Case(When(holding([word]), then=weight), default=0)
        for word, weight in _weights(memories, words_of(text)).items()
    ]
    # One flat sum: nested additions overflow SQLite's parser.
    score = Func(
        Value(0),
        *cases,
        template="(%(expressions)s)",
        arg_joiner=" + ",
        output_field=IntegerField(),
    )
    scored = memories.annotate(
        score=score, related_count=Window(Count("pk", filter=Q(score__gt=0)))
    )
    best: list[Any] = list(scored.by_importance("-score")[:limit])
    return Ranking(
        related=[memory for memory in best if memory.score],
        related_count=best[0].related_count if best else 0,
        unrelated=[memory for memory in best if not memory.score],
    )


def matching(text: str) -> Q:
    """For a search box: every word in some form, or else every piece exactly as typed."""
    as_typed = mentioning(text, "content", "tags", "agent_name")
    words = words_of(text)
    return holding(words) | as_typed if words else as_typed


def _weights(memories: MemoryQuerySet, words: list[str]) -> dict[str, int]:
    counts = memories.aggregate(
        total=Count("pk"),
        **{f"word{n}": Count("pk", filter=holding([word])) for n, word in enumerate(words)},
    )
    return {
        word: 1 + round(100 * log((counts["total"] + 1) / holders))
        for n, word in enumerate(words)
        if (holders := counts[f"word{n}"])
    }


def look_up(agent: Agent, query: str) -> list[dict[str, Any]]:
    """An agent's own search. It finds nothing that could not also be compiled for that agent."""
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
