from django.db import models

from projects.models import Project


class Poll(models.Model):
    """How far a project's forge has been read."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="poll")
    read_until = models.DateTimeField(null=True, blank=True, help_text="The last look.")
    next_at = models.DateTimeField(null=True, blank=True, help_text="No timer asks before then.")
    paused_until = models.DateTimeField(null=True, blank=True, help_text="By a rate limit.")
    problem = models.TextField(blank=True, help_text="Why the last look failed.")

    scope = models.TextField(
        blank=True, help_text="The repository and the activation that the rest is about."
    )
    listening = models.JSONField(
        default=dict, help_text="By the kind of event: since when, and how far it has been read."
    )
    seen = models.JSONField(default=dict, help_text="The latest events, with their times.")
    refs = models.JSONField(null=True, blank=True, help_text="Branches and tags, for pushes.")
    heads = models.JSONField(null=True, blank=True, help_text="Of the open pull requests.")

    def __str__(self) -> str:
        return f"Polling of {self.project}"

    @classmethod
    def problem_of(cls, project: Project) -> str:
        return cls.objects.filter(project=project).values_list("problem", flat=True).first() or ""
