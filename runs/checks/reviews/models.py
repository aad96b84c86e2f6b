from typing import Self

from django.db import models

from projects.people.accounts.models import User
from runs.landing.delivery.models import Feedback
from runs.models import Run, Step


class CommentQuerySet(models.QuerySet["Comment"]):
    def unanswered(self) -> Self:
        return self.filter(answered_at=None).exclude(kind=Comment.Kind.REMARK)

    def discussed(self) -> Self:
        """The questions of the latest review that were answered."""
        latest = Step.objects.filter(run=models.OuterRef("run"), kind="human-review").reverse()
        questions = self.filter(kind=Comment.Kind.QUESTION).exclude(answer="")
        return questions.filter(step=models.Subquery(latest.values("pk")[:1]))


class Comment(models.Model):
    """A reviewer's word on a line or on the whole change, and the author's answer to it."""

    class Kind(models.TextChoices):
        QUESTION = "question"
        CHANGE = "change", "Requested change"
        REMARK = "remark", "Remark beside another verdict"

    class Side(models.TextChoices):
        OLD = "old"
        NEW = "new"

    run = models.ForeignKey(Run, models.CASCADE, related_name="comments")
    number = models.PositiveIntegerField(help_text="People and agents know it by this.")
    step = models.ForeignKey(Step, models.CASCADE, related_name="comments")
    kind = models.CharField(max_length=10, choices=Kind)
    text = models.TextField()
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    feedback = models.ForeignKey(
        Feedback,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Set if it was made on the pull request, which makes its text untrusted.",
    )

    path = models.TextField(blank=True, help_text="Empty for a question on the whole change.")
    line = models.PositiveIntegerField(null=True, blank=True)
    side = models.CharField(max_length=3, choices=Side, default=Side.NEW)
    revision = models.CharField(max_length=64, help_text="The commit whose lines were counted.")

    answer = models.TextField(blank=True)
    failure = models.TextField(blank=True, help_text="Why there is no answer.")
    agent_name = models.CharField(max_length=100, blank=True)
    answered_at = models.DateTimeField(null=True, blank=True)

    objects = CommentQuerySet.as_manager()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["run", "number"], name="one_comment_per_number")
        ]

    def __str__(self) -> str:
        return f"Comment {self.number}"

    @property
    def place(self) -> str:
        return f"{'removed ' * (self.side == self.Side.OLD)}line {self.line}"


class FileEdit(models.Model):
    """A file that a reviewer has edited or dropped. It joins the change when the review closes."""

    step = models.ForeignKey(Step, models.CASCADE, related_name="file_edits")
    path = models.TextField()
    text = models.TextField(blank=True)
    is_dropped = models.BooleanField(default=False)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["path"]

    def __str__(self) -> str:
        return self.path
