from django.db import models

from projects.accounts.models import User
from runs.models.run import Run
from runs.models.step import Step


class Proof(models.Model):
    """What a gate found about one git tree. It says nothing about any other tree."""

    class Kind(models.TextChoices):
        CHECKS = "checks", "Build & Test"
        RAI = "rai", "Safety"
        RUBBERDUCK = "rubberduck", "Rubber duck"
        APPROVAL = "approval", "Human review"

    class Result(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"
        UNVERIFIED = "unverified"  # There was nothing to check with.
        FLAGGED = "flagged"  # Findings remain, and the reviewer decides.

    run = models.ForeignKey(Run, models.CASCADE, related_name="proofs")
    step = models.ForeignKey(Step, models.CASCADE, related_name="proofs")
    kind = models.CharField(max_length=20, choices=Kind)
    tree_hash = models.CharField(max_length=64)
    result = models.CharField(max_length=20, choices=Result)
    note = models.TextField(blank=True)
    commands = models.JSONField(default=list, blank=True, help_text="[{command, exit_code}]")
    approver = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.result}"
