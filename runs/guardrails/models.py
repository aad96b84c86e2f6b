from typing import Self

from django.db import models

from projects.models import Project
from projects.people.accounts.models import User


class Stage(models.TextChoices):
    PROMPT = "prompt", "Prompts and tool results"
    TOOL_REQUEST = "tool_request", "Tool requests"
    OUTPUT = "output", "Output"


class GuardrailQuerySet(models.QuerySet["Guardrail"]):
    def accessible_to(self, user: User) -> Self:
        return self.filter(project__in=Project.objects.accessible_to(user))


class Guardrail(models.Model):
    """A project's own rule. The built-in ones are instances that are never saved."""

    class Action(models.TextChoices):
        BLOCK = "block"
        REDACT = "redact"

    project = models.ForeignKey(Project, models.CASCADE, related_name="guardrails")
    slug = models.SlugField("id", max_length=60, help_text="The name that workflows use for it.")
    description = models.CharField(max_length=200, blank=True)
    action = models.CharField(max_length=10, choices=Action)
    stages = models.JSONField(default=list)
    patterns = models.JSONField(default=list)
    exceptions = models.JSONField(default=list, blank=True)
    tags = models.JSONField(default=list, blank=True)
    always_on = models.BooleanField(
        default=False, help_text="Apply it to every run, whatever its workflow says."
    )

    objects = GuardrailQuerySet.as_manager()

    class Meta:
        ordering = ["slug"]
        constraints = [
            models.UniqueConstraint(fields=["project", "slug"], name="one_guardrail_per_id")
        ]

    def __str__(self) -> str:
        return self.slug

    @property
    def is_built_in(self) -> bool:
        return self.project_id is None

    @property
    def stage_labels(self) -> list[str]:
        return [str(Stage(stage).label) for stage in self.stages]
