from typing import Any, Self

from django.db import models

from runs.models import Run


class Delivery(models.Model):
    """The run started from a repository on GitHub, and its change goes back as a pull request.

    This is settled at the start: a change that was built on one history must not land on another.
    """

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="delivery")
    repository = models.CharField(max_length=200)
    repository_id = models.BigIntegerField()
    failed_tree = models.CharField(max_length=64, blank=True)
    failure = models.TextField(blank=True, help_text="Why that tree has no pull request.")

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"{self.run} to {self.repository}"


class PullRequestQuerySet(models.QuerySet["PullRequest"]):
    def opened(self) -> Self:
        return self.exclude(number=None)

    def of(self, run: Run) -> Self:
        return self.filter(delivery=run.pk)


class PullRequest(models.Model):
    """One commit on its way to a pull request. It is saved before the push, and numbered after."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="pull_requests")
    base = models.CharField(max_length=255)
    head = models.CharField(max_length=255, db_index=True)
    commit = models.CharField(max_length=64)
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

    def take_number(self, pull: dict[str, Any]) -> None:
        """From GitHub's description of the pull request. The caller saves."""
        self.number, self.url = pull["number"], pull["html_url"]
        self.is_draft = bool(pull.get("draft"))
