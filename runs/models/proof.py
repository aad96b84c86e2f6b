from django.db import models

from projects.people.accounts.models import User
from runs.models.run import Run
from runs.models.step import Step


class Proof(models.Model):
    """What a gate found about one git tree. It says nothing about any other tree."""

    class Kind(models.TextChoices):
        CHECKS = "checks", "Build & Test"
        RAI = "rai", "Safety"
        RUBBERDUCK = "rubberduck", "Rubber duck"
        APPROVAL = "approval", "Human review"
        PEER_REVIEW = "peer_review", "Peer review"
        PREVIEW = "preview", "Preview"
        CONFLICTS = "conflicts", "No conflict markers"

    class Result(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"
        UNVERIFIED = "unverified"  # There was nothing to check with.
        FLAGGED = "flagged"  # Findings remain, and the reviewer decides.

    class Cause(models.TextChoices):
        CHANGE = "change"
        BASE = "base"  # The same check fails in the same way without the change.
        ENVIRONMENT = "environment"  # A triage rule of the project's says so.

    run = models.ForeignKey(Run, models.CASCADE, related_name="proofs")
    step = models.ForeignKey(Step, models.CASCADE, related_name="proofs")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.TextField(blank=True, help_text="A named check set, or a peer review's node.")
    tree_hash = models.CharField(max_length=64)
    result = models.CharField(max_length=20, choices=Result)
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    note = models.TextField(blank=True)
    commands = models.JSONField(default=list, blank=True, help_text="[{command, exit_code}]")
    approver = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.title}: {self.result}"

    @property
    def key(self) -> str:
        """Of several proofs with one key, the last counts."""
        return f"{self.kind}:{self.name}" if self.name else self.kind

    @property
    def title(self) -> str:
        return self.get_kind_display() + (f" ({self.name})" if self.name else "")
