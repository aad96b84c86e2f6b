from django.db import models

from projects.models import Project
from projects.people.accounts.models import User


class DeletedWorkflow(models.Model):
    """A file in the trash. Live workflows are files in the repository, and have no row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="deleted_workflows")
    workflow_id = models.TextField()
    name = models.TextField()
    source = models.TextField(help_text="Where its file was, from the project's root.")
    content = models.BinaryField()
    was_allowed = models.BooleanField(help_text="Whether it could be matched to a task.")
    deleted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    deleted_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
