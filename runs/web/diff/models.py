from typing import Self

from django.db import models

from projects.people.accounts.models import User
from runs.models import Run


def runs_of_the_change(run: Run) -> list[Run]:
    """The run, and each earlier one whose unlanded files a follow-up took over."""
    chain = [run]
    while (earlier := chain[-1].follows) and earlier.has_unlanded_changes:
        chain.append(earlier)
    return chain


class ViewedFileQuerySet(models.QuerySet["ViewedFile"]):
    def of(self, user: User, run: Run) -> Self:
        return self.filter(user=user, run__in=runs_of_the_change(run))


class ViewedFile(models.Model):
    """One person has seen a file with this content. Any other content has another fingerprint."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64, help_text="Of the path, mode and content.")

    objects = ViewedFileQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "user", "fingerprint"], name="viewed_once"),
        ]

    def __str__(self) -> str:
        return f"Viewed file {self.fingerprint[:8]}"
