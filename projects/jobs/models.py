import uuid
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from projects.accounts.models import User
from projects.models import Project

MAX_KEY_LENGTH = 256
MAX_ATTEMPTS = 5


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
    kind = models.CharField(max_length=200, help_text="The dotted path of its JobKind.")
    user = models.ForeignKey(User, models.CASCADE, related_name="jobs")
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="jobs")
    input = models.JSONField()
    idempotency_key = models.CharField(max_length=MAX_KEY_LENGTH, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempt = models.PositiveSmallIntegerField(
        default=1, help_text="Also the fencing token: only the latest attempt may write."
    )
    lease_expires_at = models.DateTimeField(null=True, blank=True)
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
