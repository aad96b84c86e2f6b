"""The comparisons that a run's Changes tab offers to one person."""

from dataclasses import dataclass

from django.core.cache import cache
from django.utils.functional import cached_property

from projects.people.accounts.models import User
from projects.refusals import Refusal
from runs.engine.archiving import repository_of
from runs.models import PendingRequest, Run
from runs.web.diff.comparison import Comparison
from runs.web.diff.models import runs_of_the_change
from runs.workspace.git.merging import carry_change

CARRIED_TREE_SECONDS = 3600  # No ref holds that tree, so git will collect it one day.


@dataclass(frozen=True)
class RunChanges:
    user: User
    run: Run
    review: PendingRequest | None
    """The one that is open."""
    takes_comments: bool

    @property
    def version(self) -> str:
        """While this stays the same, an update leaves the diff and its comments alone."""
        review = self.review.pk if self.review else ""
        return f"{self.run.base_tree}:{self.run.tree_hash}:{review}:{self.takes_comments}"

    @cached_property
    def whole(self) -> Comparison:
        return self._comparison("whole", *self.run.diff_range)

    @cached_property
    def since_approval(self) -> Comparison | None:
        approved = self.review.details.get("approved_tree") if self.review else None
        if not approved or approved in (self.run.tree_hash, self.run.base_tree):
            return None
        return self._comparison("new", approved, self.run.tree_hash)

    @cached_property
    def since_my_review(self) -> Comparison | None:
        """At a new review it is offered even if it is empty, since that is worth knowing."""
        reviews = PendingRequest.objects.filter(
            run__in=runs_of_the_change(self.run),
            kind=PendingRequest.Kind.REVIEW,
            answered_by=self.user,
            answer__verdict__in=["approved", "request-changes", "declined"],
        )
        newest_first = reviews.select_related("step").reverse()
        last = next((each for each in newest_first if each.approves_tree), None)
        if not last or (last.details.get("tree_hash") == self.run.tree_hash and not self.review):
            return None
        seen = self._on_present_base(last)
        if not seen or seen == self.run.base_tree:
            return None
        return self._comparison("mine", seen, self.run.tree_hash)

    @cached_property
    def offered(self) -> list[Comparison]:
        partial = [each for each in (self.since_my_review, self.since_approval) if each]
        return [*partial, self.whole] if partial or self.run.has_changes else []

    @property
    def shown(self) -> Comparison:
        """A review opens on what is new to this person, and any other page on the whole."""
        news = (each for each in self.offered if each.base != each.head)
        return next(news, self.whole) if self.review else self.whole

    def _on_present_base(self, review: PendingRequest) -> str | None:
        """The reviewed tree. If the target was merged in since, it is merged into that too."""
        tree: str | None = review.details.get("tree_hash")
        then, onto = review.step.checkpoint.get("files"), self.run.base_tree
        if not tree or not then or then["base_tree"] == onto:
            return tree
        since = then["landed_tree"] or then["base_tree"]
        try:
            return cache.get_or_set(
                f"carried-tree:{self.run.pk}:{review.pk}:{onto}",
                lambda: carry_change(repository_of(self.run), since, tree, onto=onto).tree,
                CARRIED_TREE_SECONDS,
            )
        except Refusal:
            return None

    def _comparison(self, name: str, base: str, head: str) -> Comparison:
        return Comparison(self.run, name, base, head, self.takes_comments, self.user)
