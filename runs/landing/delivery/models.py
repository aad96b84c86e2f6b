from typing import Self

from django.db import models
from django.utils import timezone

from projects.models import Project
from projects.repository.forge.models import Connection
from runs.models import Run


class OnForge(models.Model):
    """Names a repository, by what outlasts a new name."""

    server = models.CharField(max_length=500, blank=True, help_text="Empty for GitHub.")
    repository = models.CharField(max_length=200)
    repository_id = models.BigIntegerField()

    class Meta:
        abstract = True

    @property
    def repository_key(self) -> dict[str, object]:
        return {"server": self.server, "repository_id": self.repository_id}

    def is_reached_by(self, connection: Connection | None) -> bool:
        return connection is not None and connection.repository_key == self.repository_key


class TrackedPullRequest(OnForge):
    """A pull request that a run opened, as its forge last described it."""

    class State(models.TextChoices):
        OPEN = "open"
        CHECKS_FAILING = "checks_failing"
        CHANGES_REQUESTED = "changes_requested"
        CONFLICTING = "conflicting"
        MERGED = "merged"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="tracked_pull_requests")
    number = models.PositiveIntegerField()
    url = models.CharField(max_length=1000)
    base = models.CharField(max_length=255)
    head = models.CharField(max_length=255)
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    is_draft = models.BooleanField(default=False)
    head_commit = models.CharField(max_length=64, blank=True)
    merge_commit = models.CharField(max_length=64, blank=True)
    problem = models.TextField(blank=True, help_text="Why it is not followed as usual.")
    starts_rounds = models.BooleanField(
        default=True, help_text="False if it was last pushed to before there were rounds."
    )
    changed_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(
        null=True, default=timezone.now, db_index=True, help_text="When to look at it next."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "server", "repository_id", "number"],
                name="one_tracked_pull_request_each",
            )
        ]

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def is_open(self) -> bool:
        return self.state not in (self.State.MERGED, self.State.CLOSED)

    def pushes(self) -> "PullRequestQuerySet":
        ours = PullRequest.objects.filter(delivery__run__project=self.project_id)
        return ours.to(self).filter(number=self.number)


class Round(models.Model):
    """A follow-up that a pull request started, with its retries."""

    tracked = models.ForeignKey(TrackedPullRequest, models.CASCADE, related_name="rounds")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"A round of {self.tracked}"


class Feedback(models.Model):
    """Something on a pull request that calls for work or an answer. Its text is untrusted."""

    class Kind(models.TextChoices):
        COMMENT = "comment"
        CHECK = "check"
        CONFLICT = "conflict"

    tracked = models.ForeignKey(TrackedPullRequest, models.CASCADE, related_name="feedback")
    key = models.CharField(max_length=200, help_text="By this it is taken up only once.")
    round = models.ForeignKey(
        Round,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="feedback",
        help_text="Empty if its author may not write to the repository.",
    )
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.COMMENT)
    author = models.TextField(blank=True, help_text="A login, or the name of a check.")
    text = models.TextField(blank=True)
    url = models.TextField(blank=True)

    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True, blank=True)
    side = models.CharField(max_length=3, default="new")
    commit = models.CharField(max_length=64, blank=True, help_text="Whose lines were counted.")
    excerpt = models.TextField(blank=True, help_text="The diff, down to that line.")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "feedback"
        constraints = [models.UniqueConstraint(fields=["tracked", "key"], name="feedback_once")]

    def __str__(self) -> str:
        return self.key


class Delivery(OnForge):
    """The run started from a repository on a forge, and its change goes back as a pull request.

    This is settled at the start: a change that was built on one history must not land on another.
    """

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="delivery")
    failed_tree = models.CharField(max_length=64, blank=True)
    failure = models.TextField(blank=True, help_text="Why that tree has no pull request.")

    tracked = models.ForeignKey(
        TrackedPullRequest,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="deliveries",
        help_text="The pull request that the run last pushed to, or goes on with.",
    )
    held_tree = models.CharField(
        max_length=64, blank=True, help_text="The last of the run's trees that it has all of."
    )
    pending_merge = models.CharField(
        max_length=64, blank=True, help_text="A commit of the base that the next push merges in."
    )
    round = models.ForeignKey(
        Round, models.SET_NULL, null=True, blank=True, related_name="deliveries"
    )
    reported_end = models.DateTimeField(
        null=True, blank=True, help_text="The end of the run that the pull request was told of."
    )

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"{self.run} to {self.repository}"


class PullRequestQuerySet(models.QuerySet["PullRequest"]):
    def opened(self) -> Self:
        return self.exclude(number=None)

    def of(self, run: Run) -> Self:
        return self.filter(delivery=run.pk)

    def to(self, place: Connection | OnForge) -> Self:
        return self.filter(**{f"delivery__{k}": v for k, v in place.repository_key.items()})


class PullRequest(models.Model):
    """One commit on its way to a pull request. It is saved before the push, and numbered after."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="pull_requests")
    node_id = models.TextField(blank=True, help_text="Of the step that pushed it.")
    base = models.CharField(max_length=255)
    head = models.CharField(max_length=255, db_index=True)
    commit = models.CharField(max_length=64)
    added_to = models.CharField(
        max_length=64, blank=True, help_text="The head's commit before. Empty if this begins it."
    )
    tree_hash = models.CharField(max_length=64)
    number = models.PositiveIntegerField(null=True, blank=True)
    url = models.CharField(max_length=1000, blank=True)
    is_draft = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = PullRequestQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.delivery.repository}#{self.number}" if self.number else self.head
