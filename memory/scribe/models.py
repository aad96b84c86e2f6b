from django.db import models

from projects.jobs.models import Job
from projects.models import Project
from projects.people.accounts.models import User


class RunLog(models.Model):
    """The Scribe's record of one run. Together they are the team's history."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    run_id = models.UUIDField(unique=True)
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    budget_id = models.UUIDField(
        null=True, blank=True, help_text="What pays for lessons. Empty when the run has spent it."
    )
    title = models.CharField(max_length=200)
    outcome = models.TextField()
    summary = models.TextField(blank=True)
    agents = models.JSONField(default=list)
    setbacks = models.JSONField(
        default=list,
        blank=True,
        help_text="Review feedback and failed checks: [{kind, agent, text}]",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    filed_at = models.DateTimeField(null=True, blank=True)
    merged = models.JSONField(default=list, blank=True, help_text="Titles of merged lessons.")
    left_pending = models.JSONField(default=list, blank=True, help_text="Titles of the others.")
    lessons_job = models.OneToOneField(
        Job, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    failure = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    @property
    def problem(self) -> str:
        if self.lessons_job and self.lessons_job.failure:
            return f"No lessons were proposed. {self.lessons_job.failure['message']}"
        return self.failure

    @property
    def proposed(self) -> list[str]:
        """Titles of the lessons drawn from the run's setbacks."""
        return (
            self.lessons_job.result["proposed"]
            if self.lessons_job and self.lessons_job.result
            else []
        )
