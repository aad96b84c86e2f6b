from typing import Self

from django.db import models
from django.db.models.functions import Lower

from projects.models import Project


class Tier(models.TextChoices):
    """How capable a model the work needs."""

    FAST = "fast"
    STANDARD = "standard"
    DEEP = "deep"


class MemberQuerySet(models.QuerySet["Member"]):
    def active(self) -> Self:
        return self.filter(status=Member.Status.ACTIVE)

    def assignable(self) -> Self:
        """Those who can be given a workflow's step. Built-in members have jobs of their own."""
        return self.active().filter(is_built_in=False)


class Member(models.Model):
    """A named agent. Title, charter and tier start as its role's, and are its own from then on."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        RETIRED = "retired"

    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    name = models.CharField(max_length=60)
    role_id = models.SlugField(max_length=100, db_index=False)
    role_title = models.CharField(max_length=100)
    charter = models.TextField(max_length=8192)
    tier = models.CharField(max_length=10, choices=Tier, default=Tier.STANDARD)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    is_built_in = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = MemberQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                "project",
                Lower("name"),
                name="one_member_per_name",
                violation_error_message="The squad already has a member of this name.",
            ),
            models.UniqueConstraint(
                fields=["project", "role_id"],
                condition=models.Q(is_built_in=True),
                name="one_built_in_per_role",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.role_title})"
