from typing import Self

from django.db import models
from django.db.models import Case, Q, When
from django.urls import reverse
from django.utils.text import Truncator

from memory.actors import Actor, is_ordinary_agent
from memory.decisions.models import Decision
from memory.records import Revision, Trust, TrustedRecord, limited_text

SHARED_TAG = "cross-team"


class Importance(models.TextChoices):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


def tagged(tag: str) -> Q:
    return (
        Q(tags=tag)
        | Q(tags__startswith=f"{tag},")
        | Q(tags__endswith=f",{tag}")
        | Q(tags__contains=f",{tag},")
    )


def reaches(agent_name: str) -> Q:
    """The one rule of trust: an agent's own memory unless legacy, and approved, shared lessons."""
    own = Q(agent_name=agent_name) & ~Q(trust=Trust.LEGACY)
    shared = Q(trust=Trust.APPROVED) & tagged(SHARED_TAG) & ~Q(type=Memory.Type.CORE_CONTEXT)
    return Q(is_archived=False) & (own | shared)


class MemoryQuerySet(models.QuerySet["Memory"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(reaches(str(actor))) if is_ordinary_agent(actor) else self

    def by_importance(self, *first: str) -> Self:
        rank = Case(*(When(importance=level, then=n) for n, level in enumerate(Importance.values)))
        return self.order_by(*first, rank, "-created_at", "-pk")


class Memory(TrustedRecord):
    class Type(models.TextChoices):
        LEARNING = "learning"
        PATTERN = "pattern"
        UPDATE = "update"
        CORE_CONTEXT = "core_context", "Core context"

    REVISED_FIELDS = ("type", "importance", "content", "tags")
    WORDS = ("content",)

    agent_name = models.CharField(max_length=60)
    type = models.CharField(max_length=20, choices=Type, default=Type.LEARNING)
    importance = models.CharField(max_length=10, choices=Importance, default=Importance.MEDIUM)
    content = limited_text()
    tags = models.CharField(max_length=300, blank=True)
    is_archived = models.BooleanField(default=False)
    decision = models.OneToOneField(
        Decision,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="memory",
        help_text="The accepted lesson that this memory carries to the agents.",
    )

    objects = MemoryQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "-pk"]
        verbose_name_plural = "memories"
        indexes = [
            models.Index(
                fields=["project", "-created_at", "-id", "is_archived"],
                name="memories_newest_first",
            ),
            models.Index(fields=["project", "agent_name"], name="memories_by_agent"),
        ]

    def __str__(self) -> str:
        return Truncator(self.content).chars(80)

    def get_absolute_url(self) -> str:
        return reverse("memory:memory", args=[self.project_id, self.pk])

    def tidy(self) -> None:
        self.tags = ",".join(self.tag_list)
        super().tidy()

    @property
    def tag_list(self) -> list[str]:
        return split_tags(self.tags)

    @property
    def is_shared(self) -> bool:
        """Whether approval lets other agents have it."""
        return SHARED_TAG in self.tag_list and self.type != self.Type.CORE_CONTEXT


class MemoryRevision(Revision):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="revisions")

    class Meta(Revision.Meta):
        constraints = [
            models.UniqueConstraint(fields=["memory", "number"], name="one_memory_per_revision")
        ]


def split_tags(tags: str) -> list[str]:
    return list(dict.fromkeys(filter(None, ("-".join(t.split()) for t in tags.lower().split(",")))))
