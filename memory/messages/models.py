import uuid
from typing import Self

from django.db import models
from django.db.models import Q

from memory.actors import Actor, Agent
from memory.records import limited_text
from projects.models import Project

MAX_MESSAGE = 16_000


class Status(models.TextChoices):
    ACCEPTED = "accepted"
    CLAIMED = "claimed"
    DELIVERED = "delivered"
    ACKNOWLEDGED = "acknowledged"
    EXPIRED = "expired"
    UNDELIVERABLE = "undeliverable"


WAITING = (Status.ACCEPTED, Status.CLAIMED)
RECEIVED = (Status.DELIVERED, Status.ACKNOWLEDGED)
FAILED = (Status.EXPIRED, Status.UNDELIVERABLE)


class MessageQuerySet(models.QuerySet["Message"]):
    def addressed_to(self, agent: Agent) -> Self:
        """A message for a run also finds its recipient in that run's children."""
        runs = [agent.run_id, agent.root_run_id]
        return self.filter(project=agent.project, recipient=agent.name, target_run_id__in=runs)

    def visible_to(self, actor: Actor) -> Self:
        if not isinstance(actor, Agent):
            return self
        return self.filter(Q(sender=actor.name) | Q(pk__in=self.addressed_to(actor)))


class Message(models.Model):
    class Reference(models.TextChoices):
        BACKLOG_TASK = "backlog_task", "Backlog task"
        WORK_PLAN = "work_plan", "Work plan"
        FINDING = "finding", "Finding"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    sender = models.CharField(max_length=60)
    sender_run_id = models.UUIDField(db_index=True)
    recipient = models.CharField(max_length=60)
    target_run_id = models.UUIDField(db_index=True)
    content = limited_text(MAX_MESSAGE)
    idempotency_key = models.CharField(max_length=128, blank=True)

    thread_id = models.UUIDField(help_text="The id of the thread's first message.")
    reply_to = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="replies"
    )
    reference_kind = models.CharField(max_length=20, choices=Reference, blank=True)
    reference_id = models.CharField(max_length=200, blank=True)

    status = models.CharField(max_length=20, choices=Status, default=Status.ACCEPTED)
    error = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    claimed_until = models.DateTimeField(null=True, blank=True)
    delivered_at = models.DateTimeField(null=True, blank=True)
    acknowledged_at = models.DateTimeField(null=True, blank=True)

    objects = MessageQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["sender_run_id", "sender", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="one_message_per_key",
            )
        ]

    def __str__(self) -> str:
        return f"{self.sender} to {self.recipient}"

    @property
    def tone(self) -> str:
        return "done" if self.status in RECEIVED else "failed" if self.error else "neutral"
