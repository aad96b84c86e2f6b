from django.db import models

from runs.models.run import Run
from runs.models.step import Step


class Event(models.Model):
    """A line of a run's timeline. Readers resume by ``sequence``, which has no gaps."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="events")
    sequence = models.PositiveIntegerField()
    step = models.ForeignKey(Step, models.CASCADE, null=True, blank=True, related_name="events")
    type = models.CharField(max_length=60)
    payload = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["sequence"]
        constraints = [
            models.UniqueConstraint(fields=["run", "sequence"], name="one_event_per_sequence")
        ]

    def __str__(self) -> str:
        return f"{self.sequence} {self.type}"
