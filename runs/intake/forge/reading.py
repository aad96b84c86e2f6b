"""One look at an open pull request. Each thing is asked for once, and only if it is needed."""

from functools import cache

from django.utils.functional import cached_property

from projects.repository.forge.errors import ForgeError, Unavailable
from projects.repository.forge.interface import Check, Comment, Forge, Pull, Review
from projects.repository.forge.remote import Remote
from runs.landing.delivery.models import TrackedPullRequest
from runs.steps.pull_request.head import merged_with_base

State = TrackedPullRequest.State


class Reading:
    def __init__(self, forge: Forge, pull: Pull) -> None:
        self.forge = forge
        self.pull = pull
        self.problem = ""
        """What the credential may not read. The rest is followed all the same."""
        self._may_write = cache(forge.may_write)

    @property
    def state(self) -> str:
        if self.pull.state != "open":
            return self.pull.state
        if any(self.may_write(review.author) for review in self.requests_for_changes):
            return State.CHANGES_REQUESTED
        if any(check.state == "failed" for check in self.checks):
            return State.CHECKS_FAILING
        return State.CONFLICTING if self.conflicts else State.OPEN

    def may_write(self, login: str) -> bool | None:
        """None if the forge does not say."""
        try:
            return self._may_write(login)
        except Unavailable:
            raise
        except ForgeError as error:
            self.problem = error.message
            return None

    @cached_property
    def reviews(self) -> list[Review]:
        return self.forge.reviews(self.pull.number)

    @cached_property
    def requests_for_changes(self) -> list[Review]:
        """Without those that the reviewer has since approved, or that have been dismissed."""
        standing: list[Review] = []
        for review in self.reviews:
            if review.state == "changes_requested":
                standing.append(review)
            elif review.state != "commented":
                standing = [each for each in standing if each.author != review.author]
        return standing

    @cached_property
    def comments(self) -> list[Comment]:
        return self.forge.comments(self.pull.number)

    @cached_property
    def line_comments(self) -> list[Comment]:
        found = (comment for review in self.reviews for comment in review.comments)
        return sorted(found, key=lambda comment: (comment.created_at, comment.id))

    @cached_property
    def checks(self) -> list[Check]:
        try:
            return self.forge.checks(self.pull.head_commit)
        except ForgeError as error:
            if error.http_status != 403:
                raise
            self.problem = error.message
            return []

    @cached_property
    def conflicts(self) -> list[str]:
        if not self.pull.may_conflict:
            return []
        remote = Remote(self.forge.connection)
        tip, base = remote.fetch(self.pull.head), remote.fetch(self.pull.base)
        return merged_with_base(remote.repository, tip, base).conflicts if tip and base else []
