"""A run with its retries and follow-ups, which share a budget and one card."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from runs.models import Run
from runs.models.listing import aftermath, is_problem


def tries_by_budget(budget_ids: Iterable[UUID]) -> dict[UUID, list[Run]]:
    """Oldest first, and with no more than it takes to say how each stands."""
    runs = Run.objects.roots().filter(budget_id__in=budget_ids).order_by()
    runs = runs.defer("task", "inputs", "context", "summary", "pinned_yaml")
    runs = runs.annotate(**aftermath(), is_problem=is_problem())
    tries = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.created_at):
        tries[run.budget_id].append(run)
    return tries


def own_tries(tries: Sequence[Run]) -> list[Run]:
    """Without the runs that agents started, which draw on the budget for other work."""
    own: dict[UUID | None, Run] = {}
    for run in tries:
        if not own or run.retried_from_id in own or run.follows_id in own:
            own[run.pk] = run
    return list(own.values())


def last_try(tries: Sequence[Run]) -> Run:
    """The one that is under way, or else the last to end."""
    return max(tries, key=lambda run: (run.ended_at is None, run.ended_at or run.created_at))


def delivered_try(tries: Sequence[Run]) -> Run | None:
    """The last that merged or opened a pull request."""
    delivered = [
        run
        for run in own_tries(tries)
        if run.status == Run.Status.MERGED or run.status_reason == "pull_request_opened"
    ]
    return last_try(delivered) if delivered else None


def shown_try(tries: Sequence[Run]) -> Run:
    """The last, unless it came to nothing and needs nobody: that undoes no earlier delivery."""
    last = last_try(tries)
    if last.ended_at is None or getattr(last, "is_problem", False):
        return last
    return delivered_try(tries) or last
