import uuid
from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now
from django.utils import timezone

from projects.models import Project
from projects.people.accounts.models import User

MAX_KEY_LENGTH = 256
MAX_ATTEMPTS = 5


def from_now(wait: timedelta = timedelta()) -> CombinedExpression:
    """By the database's clock, since hosts disagree."""
    return Now() + wait


class QueuedTaskQuerySet(models.QuerySet["QueuedTask"]):
    def due(self) -> Self:
        return self.filter(claimable_at__lte=from_now())

    def held(self) -> Self:
        return self.filter(claimable_at__gt=from_now()).exclude(lease_owner="")

    def waiting(self) -> Self:
        return self.filter(Q(claimable_at__lte=from_now()) | Q(lease_owner=""))


class QueuedTask(models.Model):
    """One request for a ``tasks.Task``. It is deleted when the work is done."""

    name = models.CharField(max_length=50)
    subject_id = models.UUIDField(null=True, blank=True)
    claimable_at = models.DateTimeField(
        db_index=True, help_text="When it falls due. Once it is claimed, the end of the lease."
    )
    lease_owner = models.CharField(max_length=300, blank=True)
    attempts = models.PositiveSmallIntegerField(
        default=0, help_text="Also the fencing token: only the latest attempt may write."
    )

    objects = QueuedTaskQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Task {self.name} {self.subject_id or ''}".strip()


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNDER_WAY = (Status.QUEUED, Status.RUNNING)


class JobQuerySet(models.QuerySet["Job"]):
    def accessible_to(self, user: User) -> Self:
        """A job is its starter's alone, for as long as they can see its project."""
        in_reach = Q(project__in=Project.objects.accessible_to(user))
        if not user.scope.project_id:
            in_reach |= Q(project=None)
        return self.filter(in_reach, user=user)

    def end(self, status: Status, **fields: object) -> bool:
        """End the jobs that are still under way, and say whether there was one."""
        under_way = self.filter(status__in=UNDER_WAY)
        return bool(under_way.update(status=status, ended_at=timezone.now(), **fields))

    def fail(self, code: str, message: str, *, retryable: bool = True) -> bool:
        failure = {"code": code, "message": message, "retryable": retryable}
        return self.end(Status.FAILED, failure=failure)


class Job(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=200, help_text="The name of its JobKind.")
    user = models.ForeignKey(User, models.CASCADE, related_name="jobs")
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="jobs")
    is_automatic = models.BooleanField(
        db_default=False, help_text="Its user did not ask for it, so it is outside their quota."
    )
    input = models.JSONField()
    idempotency_key = models.CharField(max_length=MAX_KEY_LENGTH, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempt = models.PositiveSmallIntegerField(
        default=1, help_text="Also the fencing token: only the latest attempt may write."
    )
    result = models.JSONField(null=True, blank=True)
    failure = models.JSONField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "kind", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="one_job_per_key",
            )
        ]

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def is_under_way(self) -> bool:
        return self.status in UNDER_WAY

    @property
    def can_retry(self) -> bool:
        if self.attempt >= MAX_ATTEMPTS:
            return False
        return self.status == Status.CANCELLED or bool(self.failure and self.failure["retryable"])

    @property
    def tone(self) -> str:
        tones: dict[str, str] = {
            Status.RUNNING: "running",
            Status.COMPLETED: "done",
            Status.FAILED: "failed",
        }
        return tones.get(self.status, "neutral")
