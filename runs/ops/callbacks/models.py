import uuid
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from projects.models import Project
from projects.people.accounts.models import User
from runs.models import PendingRequest, Run
from runs.ops.notifications.models import Channel


class Occasion(models.TextChoices):
    SUCCEEDED = "run.succeeded", "Success"
    FAILED = "run.failed", "Error"
    NEEDS_REVIEW = "run.needs_review", "Needs review"
    NEEDS_INPUT = "run.needs_input", "Needs input"


PING = "ping"


class Endpoint(models.Model):
    """An address to call. It is never edited, so a site admin's permission stays with it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="callbacks")
    url = models.CharField(max_length=2000)
    events = models.JSONField(default=list)
    workflow_id = models.TextField(blank=True, help_text="Empty for the runs of every workflow.")
    encrypted_secret = models.TextField(editable=False)
    allow_private = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return urlsplit(self.url).netloc  # The path of a webhook is often its password.

    @property
    def event_labels(self) -> list[str]:
        return [Occasion(event).label for event in self.events]


class Notification(models.Model):
    """One message, to an endpoint or to a person, and how sending it went."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        DROPPED = "dropped"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="notifications")
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="+")
    endpoint = models.ForeignKey(Endpoint, models.CASCADE, null=True, blank=True, related_name="+")
    recipient = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    channel = models.CharField(max_length=10, choices=Channel, blank=True)
    request = models.ForeignKey(
        PendingRequest, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    event = models.CharField(max_length=30)
    payload = models.JSONField()

    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    next_attempt_at = models.DateTimeField(default=timezone.now)
    result = models.TextField(blank=True, help_text="What came of the last attempt.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["project", "-created_at"], name="notifications_newest")]

    def __str__(self) -> str:
        return f"{self.event} to {self.destination}"

    @property
    def destination(self) -> str:
        return str(self.endpoint or self.recipient)
