from typing import Self

from django.db import models

from projects.models import MAX_NAME_LENGTH, Project, Role
from projects.people.accounts.models import User

MAX_TEXT = 300


class AuditQuerySet(models.QuerySet["AuditEntry"]):
    def accessible_to(self, user: User) -> Self:
        """Owners read their projects' entries. The site's own are for site admins."""
        if user.is_superuser:
            return self.all()
        return self.filter(project__in=Project.objects.accessible_to(user, Role.OWNER))


class AuditEntry(models.Model):
    """One thing that someone did. Names are copied, so that it outlives what it names."""

    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    actor = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    actor_name = models.CharField(max_length=MAX_TEXT, blank=True)
    project = models.ForeignKey(
        Project, models.SET_NULL, null=True, blank=True, related_name="audit_entries"
    )
    project_name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    action = models.CharField(max_length=60, db_index=True)
    target = models.CharField(max_length=MAX_TEXT, blank=True)
    details = models.JSONField(default=dict, blank=True)

    objects = AuditQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.label}: {self.target}" if self.target else self.label

    @property
    def label(self) -> str:
        return label_of(self.action)

    @property
    def facts(self) -> list[tuple[str, str]]:
        """The details as a page lists them. A run's id is shown as a link instead."""
        shown = sorted(item for item in self.details.items() if item[0] != "run_id")
        return [(name.replace("_", " "), value) for name, value in shown]


def label_of(action: str) -> str:
    """`member.role_changed` reads "Member role changed"."""
    words = action.replace(".", " ").replace("_", " ").capitalize()
    return words.replace("Github", "GitHub").replace("Mcp", "MCP").replace("Api ", "API ")
