"""Every figure, in a fixed number of queries. docs/insights.md defines each one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from statistics import median
from typing import NamedTuple

from django.db import models
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, TruncDate
from django.utils import timezone

from projects.llm.providers.models import ModelCall, Usage
from projects.models import Project
from projects.people.accounts.models import User
from runs.models import PendingRequest, Run

Kind = PendingRequest.Kind

PERIODS = (7, 30, 90)
DEFAULT_PERIOD = 30


class Outcome(models.TextChoices):
    DELIVERED = "delivered"
    NOT_DELIVERED = "not_delivered", "Nothing delivered"
    DECLINED = "declined"
    CANCELLED = "cancelled"
    FAILED = "failed"
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Day:
    date: date
    outcomes: dict[str, int]
    usage: Usage


@dataclass(frozen=True)
class FirstPass:
    reviewed: int
    approved: int

    @property
    def rate(self) -> float | None:
        return self.approved / self.reviewed if self.reviewed else None


@dataclass(frozen=True)
class Waits:
    count: int
    still_open: int
    total_seconds: int
    median_seconds: int | None
    longest_seconds: int | None


@dataclass(frozen=True)
class Share:
    name: str
    usage: Usage


@dataclass(frozen=True)
class Figures:
    since: date
    until: date
    outcomes: dict[str, int]
    first_pass: FirstPass
    waiting: Waits
    waiting_by_kind: dict[str, Waits]
    usage: Usage
    by_day: list[Day]
    by_workflow: list[Share]
    by_agent: list[Share]
    by_model: list[Share]
    by_project: list[Share]

    @property
    def runs(self) -> int:
        return sum(self.outcomes.values())

    @property
    def is_empty(self) -> bool:
        return not (self.runs or self.usage.calls or self.waiting.count)


def real_projects(user: User) -> QuerySet[Project]:
    """A demo's model is scripted, so its figures would only blur the others."""
    return Project.objects.accessible_to(user).exclude(origin=Project.Origin.DEMO)


def figures_for(projects: QuerySet[Project], days: int) -> Figures:
    now = timezone.now()
    dates = [now.date() - timedelta(days=back) for back in reversed(range(days))]
    period = Q(created_at__gte=datetime.combine(dates[0], time.min, UTC))
    runs = Run.objects.roots().without_step_tries().filter(period, project__in=projects)
    calls = ModelCall.objects.filter(period, project__in=projects)
    requests = PendingRequest.objects.filter(period, run__project__in=projects)

    outcomes = _outcomes_by_day(runs)
    usage = calls.totals_by(TruncDate("created_at", tzinfo=UTC))
    by_day = [
        Day(day, {each: outcomes[day, each] for each in Outcome.values}, usage.get(day, Usage()))
        for day in dates
    ]
    spans = _spans_by_kind(requests, now)
    workflow = Run.objects.filter(pk=OuterRef("run_id")).order_by()
    workflow_id = workflow.values(name=Coalesce("parent__workflow_id", "workflow_id"))
    names = dict(projects.values_list("pk", "name"))
    by_project = calls.totals_by(F("project"))
    return Figures(
        since=dates[0],
        until=dates[-1],
        outcomes={each: sum(day.outcomes[each] for day in by_day) for each in Outcome.values},
        first_pass=_first_pass(runs),
        waiting=_waits([span for some in spans.values() for span in some]),
        waiting_by_kind={kind: _waits(some) for kind, some in sorted(spans.items())},
        usage=calls.totals(),
        by_day=by_day,
        by_workflow=_ranked(
            calls.totals_by(
                Coalesce(Subquery(workflow_id), models.Value(""), output_field=models.TextField())
            ).items()
        ),
        by_agent=_ranked(calls.totals_by(F("agent_name")).items()),
        by_model=_ranked(calls.totals_by(F("model")).items()),
        by_project=_ranked((names.get(pk, ""), used) for pk, used in by_project.items()),
    )


def _outcomes_by_day(runs: QuerySet[Run]) -> Counter[tuple[date, str]]:
    groups = runs.order_by().values_list(
        TruncDate("created_at", tzinfo=UTC), "status", "status_reason"
    )
    counts: Counter[tuple[date, str]] = Counter()
    for day, status, reason, count in groups.annotate(count=Count("pk")):
        counts[day, _outcome(status, reason)] += count
    return counts


def _outcome(status: str, reason: str) -> str:
    if status == Run.Status.MERGED:
        return Outcome.DELIVERED
    if status == Run.Status.COMPLETED:
        is_delivered = reason in ("pull_request_opened", "review_posted")
        return Outcome.DELIVERED if is_delivered else Outcome.NOT_DELIVERED
    if status in Run.PROBLEMS:
        return Outcome.FAILED
    return status if status in Outcome.values else Outcome.UNFINISHED


def _first_pass(runs: QuerySet[Run]) -> FirstPass:
    """A sign-off on work that is still to come says nothing of how the change was received."""
    reviews = PendingRequest.objects.filter(
        run__in=runs, kind=Kind.REVIEW, answer__has_key="verdict", details__approves_tree=True
    ).exclude(answer__verdict="")  # It was withdrawn.
    counts = reviews.aggregate(
        reviewed=Count("run", distinct=True),
        refused=Count("run", distinct=True, filter=~Q(answer__verdict="approved")),
    )
    return FirstPass(counts["reviewed"], counts["reviewed"] - counts["refused"])


class _Span(NamedTuple):
    seconds: float
    is_open: bool


def _spans_by_kind(requests: QuerySet[PendingRequest], now: datetime) -> dict[str, list[_Span]]:
    """A wait for children, or one with a wake time, needs no person."""
    of_people = requests.filter(wake_at=None).exclude(kind=Kind.CHILD_WORK)
    spans = defaultdict(list)
    for kind, opened, closed in of_people.values_list("kind", "created_at", "closed_at"):
        spans[kind].append(_Span(((closed or now) - opened).total_seconds(), closed is None))
    return spans


def _waits(spans: list[_Span]) -> Waits:
    seconds = [span.seconds for span in spans]
    return Waits(
        count=len(spans),
        still_open=sum(span.is_open for span in spans),
        total_seconds=round(sum(seconds)),
        median_seconds=round(median(seconds)) if spans else None,
        longest_seconds=round(max(seconds)) if spans else None,
    )


def _ranked(groups: Iterable[tuple[str, Usage]]) -> list[Share]:
    shares = (Share(name, usage) for name, usage in groups)
    return sorted(shares, key=lambda share: (-share.usage.tokens, share.name))
