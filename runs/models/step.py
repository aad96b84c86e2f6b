from typing import Self

from django.db import models

from runs.models.run import Run
from workflows.language import Meaning, meaning


class StepQuerySet(models.QuerySet["Step"]):
    def own(self) -> Self:
        """Without those that a fork was given by its source."""
        return self.filter(is_carried_over=False)

    def position(self) -> "Step | None":
        """The newest, or of reviews that run side by side, the first that has yet to close."""
        last = self.last()
        is_shared = last and last.place and not last.ended_at
        return self.filter(ended_at=None).first() if is_shared else last

    def open_after(self, step: "Step") -> Self:
        return self.filter(pk__gt=step.pk, ended_at=None)

    def opened_with(self, step: "Step") -> list["Step"]:
        """The reviews that were opened side by side with this step, as far as the step itself."""
        before = self.filter(pk__lt=step.pk).reverse()[: step.place]
        return [*reversed(list(before)), step]

    def deciding(self, step: "Step") -> "Step":
        """Of those, the first that ends the run, or else the first that sends the work back."""
        steps = self.opened_with(step)
        gravest = (Meaning.STOP, Meaning.REWORK)
        found = (each for sense in gravest for each in steps if meaning(each.verdict) is sense)
        return next(found, step)

    def failed_merges(self) -> Self:
        """Each sent the work back, on top of the branch or the pull request as it was then."""
        return self.filter(kind__in=("merge", "open-pull-request"), verdict="blocked")

    def since_last_review(self) -> Self:
        review = self.filter(kind="human-review").last()
        return self.own().filter(pk__gt=review.pk if review else 0)


class Step(models.Model):
    """One visit to one node."""

    class Status(models.TextChoices):
        RUNNING = "running"
        WAITING = "waiting"
        COMPLETED = "completed"
        SKIPPED = "not_applicable", "Not applicable"
        FAILED = "failed"
        CANCELLED = "cancelled"

    AUTHORING = ("agent", "coordinator-composed")
    """The kinds of step in which an agent may work on the run's own files."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps")
    node_id = models.TextField()
    visit = models.PositiveIntegerField()
    kind = models.CharField(max_length=30)
    label = models.TextField()
    is_drawn = models.BooleanField(
        default=True, help_text="False for a step that landing or the Coordinator adds."
    )
    stands_before = models.TextField(
        blank=True, help_text="On a step that landing puts on the way to a drawn node: that node."
    )
    place = models.PositiveSmallIntegerField(
        default=0, help_text="Among reviews that run side by side: how many come before it."
    )
    feedback = models.TextField(blank=True, help_text="Why the work was sent back to this step.")

    status = models.CharField(max_length=20, choices=Status, default=Status.RUNNING)
    agent_name = models.CharField(max_length=100, blank=True)
    verdict = models.CharField(max_length=30, blank=True)
    output = models.TextField(blank=True)
    wrote_files = models.BooleanField(default=False)

    checkpoint = models.JSONField(
        default=dict, blank=True, help_text="The run's files, context and plans as the step began."
    )
    by_hand = models.JSONField(
        default=dict, blank=True, help_text="A person's edits, which join when the step closes."
    )
    is_carried_over = models.BooleanField(
        default=False, help_text="A fork's copy of a step that another run took."
    )
    original = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    started_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True, blank=True)
    setup_seconds = models.FloatField(
        default=0, help_text="Of its time, what went on building and copying environments."
    )

    objects = StepQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["run", "node_id", "visit"], name="one_step_per_visit")
        ]

    def __str__(self) -> str:
        return f"{self.label} (visit {self.visit})"

    @property
    def is_passed_through(self) -> bool:
        """It is done, and its verdict does not end the run."""
        return self.status == self.Status.COMPLETED and meaning(self.verdict) is not Meaning.STOP


class JournalEntry(models.Model):
    """Something that a step has done and must not do again."""

    step = models.ForeignKey(Step, models.CASCADE, related_name="journal")
    key = models.CharField(max_length=200)
    # JSON as text: PostgreSQL's jsonb refuses the NUL that a file or a model may hold.
    value = models.TextField()

    class Meta:
        verbose_name_plural = "journal entries"
        constraints = [models.UniqueConstraint(fields=["step", "key"], name="one_entry_per_key")]

    def __str__(self) -> str:
        return self.key
