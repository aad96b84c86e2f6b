from typing import Self
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.urls import reverse

from memory.actors import Actor, is_ordinary_agent
from memory.records import Record, Revision, Trust, TrustedRecord, limited_text

MAX_SLUG = 80
MAX_TITLE = 200


class EntryType(models.TextChoices):
    LEARNING = "learning"
    PATTERN = "pattern"
    UPDATE = "update"
    ARCHITECTURAL = "architectural"
    SCOPE = "scope"
    PROCESS = "process"
    TECHNICAL = "technical"


LESSONS = (EntryType.LEARNING, EntryType.PATTERN, EntryType.UPDATE)
BOUNDARIES = (EntryType.ARCHITECTURAL, EntryType.SCOPE)


class Wording(models.Model):
    WORDING_FIELDS = ("type", "title", "content", "rationale")

    agent_name = models.CharField(max_length=60, blank=True)
    type = models.CharField(max_length=20, choices=EntryType)
    title = models.CharField(max_length=MAX_TITLE)
    content = limited_text()
    rationale = limited_text(blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.title

    @property
    def wording(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in self.WORDING_FIELDS}


class DecisionQuerySet(models.QuerySet["Decision"]):
    def in_force(self) -> Self:
        return self.filter(status=Decision.Status.ACTIVE, trust=Trust.APPROVED)

    def binding(self) -> Self:
        return self.in_force().filter(type__in=BOUNDARIES)

    def on_record(self) -> Self:
        """Those that an agent finds only by searching."""
        return self.in_force().exclude(type__in=(*BOUNDARIES, *LESSONS))

    def visible_to(self, actor: Actor) -> Self:
        return self.filter(trust=Trust.APPROVED) if is_ordinary_agent(actor) else self


class Decision(Wording, TrustedRecord):
    class Status(models.TextChoices):
        ACTIVE = "active"
        SUPERSEDED = "superseded"
        ARCHIVED = "archived"

    REVISED_FIELDS = ("title", "content", "rationale", "status", "superseded_by_id")
    WORDS = ("title", "content", "rationale")

    status = models.CharField(max_length=20, choices=Status, default=Status.ACTIVE)
    superseded_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="supersedes"
    )

    objects = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["project", "status", "id"], name="decisions_by_status")]

    def get_absolute_url(self) -> str:
        return reverse("memory:decision", args=[self.project_id, self.pk])

    @property
    def is_binding(self) -> bool:
        in_force = self.status == self.Status.ACTIVE and self.trust == Trust.APPROVED
        return in_force and self.type in BOUNDARIES


class DecisionRevision(Revision):
    decision = models.ForeignKey(Decision, models.CASCADE, related_name="revisions")

    class Meta(Revision.Meta):
        constraints = [
            models.UniqueConstraint(fields=["decision", "number"], name="one_decision_per_revision")
        ]


class InboxQuerySet(models.QuerySet["InboxEntry"]):
    def pending(self) -> Self:
        return self.filter(status=InboxEntry.Status.PENDING)

    def promoted_in(self, run_id: UUID) -> Self:
        return self.pending().filter(run_id=run_id, is_promoted=True).order_by("pk")

    def visible_to(self, actor: Actor) -> Self:
        own = Q(provenance="run", author=str(actor), agent_name=str(actor))
        return self.filter(own) if is_ordinary_agent(actor) else self


class InboxEntry(Wording, Record):
    """A proposal. Its words never change, so what is merged is what the reviewer read."""

    class Status(models.TextChoices):
        PENDING = "pending"
        MERGED = "merged"
        REJECTED = "rejected"

    slug = models.SlugField(max_length=MAX_SLUG, db_index=False)
    root_run_id = models.UUIDField(
        null=True, blank=True, db_index=True, help_text="The run whose Scribe looks at this entry."
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    is_promoted = models.BooleanField(
        default=False, help_text="The Coordinator, who wrote it, has put it to its run's review."
    )
    resolved_by = models.CharField(max_length=200, blank=True)
    resolved_at = models.DateTimeField(null=True, blank=True)
    rejection_reason = limited_text(1000, blank=True)
    decision = models.OneToOneField(
        Decision, models.SET_NULL, null=True, blank=True, related_name="entry"
    )
    memory = models.OneToOneField(
        "memory.Memory", models.SET_NULL, null=True, blank=True, related_name="entry"
    )

    objects = InboxQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "inbox entries"
        indexes = [models.Index(fields=["project", "status", "id"], name="entries_by_status")]
        constraints = [
            models.UniqueConstraint(fields=["project", "slug"], name="one_entry_per_slug")
        ]
