from typing import Self

from django.db import models

from runs.models import Run, Step


class PreviewQuerySet(models.QuerySet["Preview"]):
    def of(self, run: Run) -> Self:
        """Those of the run's present tree."""
        return self.filter(step__run=run, tree_hash=run.tree_hash)


class Preview(models.Model):
    """What one tree's app answered. All of it is the app's own word, and is shown as data."""

    step = models.OneToOneField(Step, models.CASCADE, related_name="preview")
    tree_hash = models.CharField(max_length=64)
    problem = models.TextField(blank=True, help_text="Why the app was never healthy.")
    pages = models.JSONField(
        default=list, help_text="[{path, status, content_type, body, truncated}]"
    )
    log = models.TextField(blank=True)
    screenshot = models.BinaryField(blank=True, default=b"", help_text="A PNG image.")
    caption = models.TextField(blank=True, help_text="The screenshot's path, or why there is none.")

    objects = PreviewQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Preview of {self.tree_hash[:8]}"
