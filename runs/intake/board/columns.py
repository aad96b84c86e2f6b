"""Which card stands in which column. A run's place is worked out from the run, never stored."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, TextChoices

from projects.models import Project
from runs.intake.board.models import ArchivedRun, Task
from runs.intake.board.waiting import waiting_on_people
from runs.models import PendingRequest, Run
from runs.models.listing import for_listing
from runs.models.run import RunQuerySet

MAX_ENDED_CARDS = 20


class Stage(TextChoices):
    BACKLOG = "backlog"
    READY = "ready"
    ACTIVE = "active"
    HUMAN_REVIEW = "human-review"
    PROBLEMS = "problems"
    DONE = "done"


@dataclass
class Card:
    """A task that has not started, a run that came from elsewhere, or a task and its run."""

    task: Task | None = None
    run: Run | None = None
    requests: list[PendingRequest] = field(default_factory=list)

    @property
    def subject(self) -> Task | Run:
        subject = self.run or self.task
        assert subject is not None
        return subject

    @property
    def key(self) -> UUID:
        """Stays the same when a task starts, so that the page moves the card it already has."""
        is_first_try = self.task and self.run and self.task.run_id == self.run.pk
        return self.task.pk if self.task and is_first_try else self.subject.pk

    @property
    def title(self) -> str:
        return (self.task or self.subject).title

    @property
    def workflow_id(self) -> str:
        return self.subject.workflow_id

    @property
    def since(self) -> datetime:
        subject = self.subject
        if isinstance(subject, Task):
            return subject.updated_at
        return subject.ended_at or subject.created_at

    @property
    def version(self) -> tuple[object, ...]:
        """Differs whenever the card would look different."""
        run = self.run
        progress = run and (run.last_sequence, run.status, run.cancel_requested_at)
        return self.key, self.since, progress, [request.pk for request in self.requests]


@dataclass
class Column:
    stage: Stage
    cards: list[Card]
    left_out: int = 0
    tasks: int = 0
    """How many of its cards, shown or left out, have not started."""

    @property
    def total(self) -> int:
        return len(self.cards) + self.left_out

    @property
    def is_intake(self) -> bool:
        """Whether people, and not runs, decide what stands here."""
        return self.stage in (Stage.BACKLOG, Stage.READY)


def active_runs(project: Project) -> RunQuerySet:
    """The Active column, which is also what uses up the project's capacity."""
    in_family = Q(run=OuterRef("pk")) | Q(run__parent=OuterRef("pk"))
    return project.runs.roots().unfinished().exclude(Exists(waiting_on_people().filter(in_family)))


def ended_runs(project: Project, stage: Stage) -> RunQuerySet:
    """All of Problems or of Done, newest first. Of a run and its retries, only the last counts."""
    later_tries = Run.objects.roots().filter(
        Q(ended_at=None) | Q(ended_at__gt=OuterRef("ended_at")), budget_id=OuterRef("budget_id")
    )
    archived = ArchivedRun.objects.filter(run=OuterRef("pk"), archived_at__gte=OuterRef("ended_at"))
    failed = Q(status__in=Run.PROBLEMS)
    return (
        project.runs.roots()
        .filter(failed if stage == Stage.PROBLEMS else ~failed, ended_at__isnull=False)
        .filter(~Exists(later_tries), ~Exists(archived))
        .order_by("-ended_at")
    )


def read_board(project: Project) -> dict[Stage, Column]:
    columns = {stage: Column(stage, []) for stage in Stage}
    tasks = project.tasks.select_related("created_by").defer("description", "workflow_yaml")
    for task in tasks.unstarted():
        stage = Stage.PROBLEMS if task.state == Task.State.BLOCKED else Stage(task.state)
        columns[stage].cards.append(Card(task))
        columns[stage].tasks += 1

    for card in _unfinished_cards(project):
        columns[Stage.HUMAN_REVIEW if card.requests else Stage.ACTIVE].cards.append(card)

    for column in (columns[Stage.PROBLEMS], columns[Stage.DONE]):
        runs = ended_runs(project, column.stage)
        total = len(column.cards) + runs.count()
        cards = column.cards + [Card(run=run) for run in for_listing(runs)[:MAX_ENDED_CARDS]]
        column.cards = sorted(cards, key=lambda card: card.since, reverse=True)[:MAX_ENDED_CARDS]
        column.left_out = max(total - len(column.cards), 0)

    _name_tasks(columns)
    return columns


def _unfinished_cards(project: Project) -> list[Card]:
    requests = defaultdict(list)
    for request in waiting_on_people().filter(run__project=project).select_related("run"):
        requests[request.run.parent_id or request.run_id].append(request)
    # Sorted here: for the sake of the order, SQLite would walk through all the ended runs too.
    runs = for_listing(project.runs.roots().unfinished()).order_by()
    cards = [Card(run=run, requests=requests[run.pk]) for run in runs]
    return sorted(cards, key=lambda card: card.since)


def _name_tasks(columns: dict[Stage, Column]) -> None:
    """Give each run the task that it came from, through any number of retries."""
    cards = [card for column in columns.values() for card in column.cards]
    budget_ids = [card.run.budget_id for card in cards if card.run]
    started = Task.objects.filter(run__budget_id__in=budget_ids).select_related("run")
    tasks = {task.run.budget_id: task for task in started if task.run}
    for card in cards:
        if card.run:
            card.task = tasks.get(card.run.budget_id)
    # A task that started between two of the queries above would otherwise be shown twice.
    shown = set(tasks.values())
    for column in columns.values():
        column.cards = [card for card in column.cards if card.run or card.task not in shown]
