from django.db import models

from memory.records import limited_text
from projects.models import Project


class CoreContext(models.Model):
    """What the owners want every agent to know about the project."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    content = limited_text(blank=True)
    updated_by = models.CharField(max_length=200, blank=True)
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Core context of {self.project}"


def core_context_of(project: Project) -> CoreContext:
    return CoreContext.objects.filter(project=project).first() or CoreContext(project=project)


def lock_memory(project: Project) -> CoreContext:
    """Writes that must see one another take turns on this row, which the engine never locks."""
    return CoreContext.objects.select_for_update().get_or_create(project=project)[0]
