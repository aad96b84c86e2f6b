from django.db import models

from projects.models import Project

REMOVED = "removed"
"""The collection of the files that we deleted. If git tracks one, its absence is our doing."""


class MirrorSwitch(models.Model):
    """A project without one is mirrored."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    is_on = models.BooleanField(default=True)

    def __str__(self) -> str:
        return f"Mirror of {self.project}"


class MirroredFile(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="mirrored_files")
    collection = models.CharField(max_length=50, help_text="The feature that renders it.")
    path = models.CharField(max_length=500)
    digest = models.CharField(max_length=64, blank=True, help_text="Of what we last wrote.")
    next_digest = models.CharField(
        max_length=64, blank=True, help_text="Of a write that was begun, in case we crash in it."
    )
    problem = models.TextField(blank=True, help_text="Why the file is out of date.")

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["project", "path"], name="one_row_per_path")]

    def __str__(self) -> str:
        return self.path
