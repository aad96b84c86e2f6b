import uuid
from datetime import datetime

from django.db import models

from projects.llm.budgets.allowances import Allowance, allowance
from projects.llm.budgets.models import SITE_SCOPES, Scope
from projects.people.accounts.models import User
from runs.models.run import Run
from runs.models.step import Step


class PendingRequest(models.Model):
    """What a parked run waits for. It can be answered once."""

    class Kind(models.TextChoices):
        REVIEW = "review"
        OUTCOME_SPEC = "awaiting_confirmation"
        CHILD_WORK = "workflow_child_work"
        QUESTION = "question"
        TOOL_APPROVAL = "tool_approval"
        MERGE_QUEUED = "merge_queued"
        LANDING_BLOCKED = "landing_blocked"
        REPOSITORY_MISSING = "repository_missing"
        CHECKS_FAILING = "checks_failing"
        SETTINGS_UNUSABLE = "settings_unusable"
        BUDGET_EXCEEDED = "budget_exceeded"
        NO_PROGRESS = "no_progress"
        RATE_LIMITED = "rate_limited"
        PROVIDER_RETRY = "provider_retry"
        DISK_FULL = "disk_full"
        TAKEN_OVER = "taken_over"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="requests")
    step = models.ForeignKey(Step, models.CASCADE, related_name="requests")
    key = models.CharField(max_length=200)
    kind = models.CharField(max_length=30, choices=Kind)
    message = models.TextField()
    details = models.JSONField(default=dict, blank=True)
    wake_at = models.DateTimeField(null=True, blank=True)

    answer = models.JSONField(default=dict, blank=True)
    answered_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(fields=["step", "key"], name="one_request_per_key"),
            models.UniqueConstraint(
                fields=["run"], condition=models.Q(closed_at=None), name="one_open_request_per_run"
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def approves_tree(self) -> bool:
        """Of a review. A sign-off does not: it is a go-ahead for work that is still to come."""
        return bool(self.details.get("approves_tree", True))

    @property
    def is_for_site_admins(self) -> bool:
        return self.kind == self.Kind.BUDGET_EXCEEDED and self.details.get("scope") in SITE_SCOPES

    @property
    def lapses_at(self) -> datetime | None:
        """When a spent budget starts afresh. Unlike a timed wait, it asks a person until then."""
        resets_at = self.details.get("resets_at")
        return datetime.fromisoformat(resets_at) if resets_at else None

    def allowance(self) -> Allowance:
        """The budget that a ``budget_exceeded`` request waits for, as it stands now."""
        return allowance(Scope(self.details["scope"]), self.run.project, self.run.budget_id)
