"""Which card stands in which column. A run's place is worked out from the run, never stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, TextChoices

from projects.base.text_search import containing
from projects.models import Project
from runs.intake.board.dependencies import Wait, waits_of
from runs.intake.board.models import ArchivedRun, Task, TaskQuerySet
from runs.intake.board.tries import delivered_try, shown_try, tries_by_budget
from runs.models import PendingRequest, Run
from runs.models.listing import for_listing, is_problem
from runs.models.run import RunQuerySet
from runs.web.filters import Filters, with_text
from runs.web.waits import needing_a_person, requests_by_run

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
    wait: Wait | None = None
    place: int = 0
    """In the whole of Backlog or Ready, of which filters may hide some."""
    above: int | None = None
    below: int | None = None
    """The places of the cards that are shown next to it there."""
    later_try: Run | None = None
    """One that came to nothing after ``run`` had delivered."""
    delivered_try: Run | None = None
    """One that had delivered before ``run``."""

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
    def is_superseded(self) -> bool:
        """Whether another try has done what its failed run was to do."""
        return bool(self.run and self.delivered_try and self.run.superseded_by())

    @property
    def since(self) -> datetime:
        subject = self.later_try or self.subject
        if isinstance(subject, Task):
            return subject.updated_at
        return subject.ended_at or subject.created_at

    @property
    def version(self) -> tuple[object, ...]:
        """Differs whenever the card would look different."""
        run = self.run
        progress = run and (
            run.last_sequence,
            run.status,
            run.cancel_requested_at,
            run.taken_over_at,
            run.pull_request_state,
        )
        requests = [request.pk for request in self.requests]
        is_reverted = getattr(run, "is_reverted", False)
        return self.key, self.since, progress, requests, is_reverted, self.wait, self.place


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
    roots = project.runs.roots()
    return roots.without_step_tries().unfinished().exclude(needing_a_person(roots))


def ended_runs(project: Project, stage: Stage) -> RunQuerySet:
    """All of Problems or of Done, newest first. Of a run and its retries, only the last counts."""
    later_tries = Run.objects.roots().filter(
        Q(ended_at=None) | Q(ended_at__gt=OuterRef("ended_at")), budget_id=OuterRef("budget_id")
    )
    archived = ArchivedRun.objects.filter(run=OuterRef("pk"), archived_at__gte=OuterRef("ended_at"))
    failed = is_problem()
    return (
        project.runs.roots()
        .without_step_tries()
        .filter(failed if stage == Stage.PROBLEMS else ~failed, ended_at__isnull=False)
        .filter(~Exists(later_tries), ~Exists(archived))
        .order_by("-ended_at")
    )


def read_board(project: Project, filters: Filters | None = None) -> dict[Stage, Column]:
    columns = {stage: Column(stage, []) for stage in Stage}
    for stage, card in _task_cards(project, filters):
        columns[stage].cards.append(card)
        columns[stage].tasks += 1
    for stage in (Stage.BACKLOG, Stage.READY):
        for upper, lower in pairwise(columns[stage].cards):
            upper.below, lower.above = lower.place, upper.place

    wanted = _wanted_runs(project, filters) if filters else Q()
    unfinished = project.runs.roots().without_step_tries().unfinished()
    for card in _unfinished_cards(unfinished.filter(wanted)):
        columns[Stage.HUMAN_REVIEW if card.requests else Stage.ACTIVE].cards.append(card)

    for column in (columns[Stage.PROBLEMS], columns[Stage.DONE]):
        runs = ended_runs(project, column.stage).filter(wanted)
        count = runs.count()
        total = len(column.cards) + count
        # Asked for no more than there are, a search stops at the last one.
        newest = for_listing(runs)[: min(count, MAX_ENDED_CARDS)]
        cards = column.cards + [Card(run=run) for run in newest]
        column.cards = sorted(cards, key=lambda card: card.since, reverse=True)[:MAX_ENDED_CARDS]
        column.left_out = max(total - len(column.cards), 0)

    _recall_deliveries([card for column in columns.values() for card in column.cards])
    _name_tasks(columns)
    return columns


def open_tasks(project: Project) -> list[Task]:
    """Those that are worth waiting for: the tasks of every column but Done."""
    columns = [each for each in read_board(project).values() if each.stage != Stage.DONE]
    return list(dict.fromkeys(card.task for each in columns for card in each.cards if card.task))


def _task_cards(project: Project, filters: Filters | None) -> Iterator[tuple[Stage, Card]]:
    unstarted = project.tasks.unstarted()
    tasks = list(unstarted.select_related("created_by").defer("description", "workflow_yaml"))
    wanted = _wanted_tasks(unstarted, filters) if filters else {task.pk for task in tasks}
    waits, places = waits_of(tasks), Counter[str]()
    for task in tasks:
        if task.pk in wanted:
            stage = Stage.PROBLEMS if task.state == Task.State.BLOCKED else Stage(task.state)
            yield stage, Card(task, wait=waits.get(task.pk), place=places[task.state])
        places[task.state] += 1


def _wanted_tasks(tasks: TaskQuerySet, filters: Filters) -> set[UUID]:
    found = tasks.filter(containing(filters.q, *Task.SEARCHED), filters.on_workflow_and_person())
    return set(found.values_list("pk", flat=True))


def _wanted_runs(project: Project, filters: Filters) -> Q:
    """A card is found by any of its tries, and by its task's external id."""
    found = with_text(filters.q)
    if filters.q:
        tasks = project.tasks.exclude(external_id="").filter(containing(filters.q, "external_id"))
        found |= Q(pk__in=tasks.values("run"))
    tries = Run.objects.roots().filter(budget_id=OuterRef("budget_id"))
    return Q(Exists(tries.filter(found, filters.on_workflow_and_person())))


def _unfinished_cards(unfinished: RunQuerySet) -> list[Card]:
    # Sorted here: for the sake of the order, SQLite would walk through all the ended runs too.
    runs = for_listing(unfinished).order_by()
    requests = requests_by_run(runs)
    cards = [Card(run=run, requests=requests[run.pk]) for run in runs]
    return sorted(cards, key=lambda card: card.since)


def _recall_deliveries(cards: list[Card]) -> None:
    """What was merged stays merged, whatever becomes of a later try."""
    tries = tries_by_budget({card.run.budget_id for card in cards if card.run})
    earlier: dict[UUID, Card] = {}
    for card in cards:
        family = tries[card.run.budget_id] if card.run else []
        delivered = delivered_try(family)
        if not card.run or not delivered or delivered == card.run:
            continue
        if card.run.ended_at and delivered == shown_try(family):
            earlier[delivered.pk] = card
        else:
            card.delivered_try = delivered
    for run in for_listing(Run.objects.filter(pk__in=earlier)):
        card = earlier[run.pk]
        card.run, card.later_try = run, card.run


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
