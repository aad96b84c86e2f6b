"""A task that waits for another. How the wait stands is worked out from the other, never stored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import TextChoices
from django.utils.text import Truncator

from projects.refusals import Conflict
from runs.intake.board.models import Task
from runs.intake.board.series import started_in
from runs.intake.board.tries import delivered_try, last_try, own_tries, tries_by_budget
from runs.models import Run
from runs.web.pages.states import run_state

MAX_TASKS_NAMED = 5


class WaitState(TextChoices):
    WAITING = "waiting"
    STUCK = "stuck"
    """The other task will not land unless a person does something about it."""
    OVER = "over"


@dataclass(frozen=True)
class Wait:
    title: str
    """Of the other task."""
    state: WaitState
    message: str

    @property
    def is_over(self) -> bool:
        return self.state == WaitState.OVER


def waits_of(tasks: Iterable[Task]) -> dict[UUID, Wait]:
    """By task, for those that have not started, and name another or are behind one of a series."""
    unstarted = [task for task in tasks if task.state != Task.State.CLAIMED]
    waits = _named_waits([task for task in unstarted if task.waits_for_id])
    under_way = {each.task.series: each for each in started_in(unstarted)}
    for task in unstarted:
        is_free = task.pk not in waits or waits[task.pk].is_over
        if is_free and (earlier := under_way.get(task.series)):
            message = f"That earlier firing {earlier.standing}."
            waits[task.pk] = Wait(earlier.task.title, WaitState.WAITING, message)
    return waits


def _named_waits(waiting: Sequence[Task]) -> dict[UUID, Wait]:
    named = Task.objects.filter(pk__in={task.waits_for_id for task in waiting})
    others = named.select_related("run", "project").only(
        "title", "state", "archived_at", "workflow_id", "run__budget_id", "project__default_branch"
    )
    tries = tries_by_budget({other.run.budget_id for other in others if other.run})
    by_id: dict[UUID | None, Task] = {other.pk: other for other in others}
    return {
        task.pk: Wait(
            other.title, *_standing(task, other, tries[other.run.budget_id] if other.run else [])
        )
        for task in waiting
        if (other := by_id.get(task.waits_for_id))
    }


def held_back(tasks: Iterable[Task]) -> list[UUID]:
    return [task_id for task_id, wait in waits_of(tasks).items() if not wait.is_over]


def require_no_cycle(task: Task, other: Task) -> None:
    """The caller holds the board's lock."""
    if other == task:
        raise Conflict("task_cycle", "A task cannot wait for itself.", field="waits_for")
    linked = task.project.tasks.exclude(waits_for=None).only("title", "waits_for", "project")
    waiting = {each.pk: each for each in linked}
    chain = [other]
    while (next_id := chain[-1].waits_for_id) != task.pk:
        if next_id not in waiting:
            return
        chain.append(waiting.pop(next_id))
    names = [f"“{Truncator(each.title).chars(60)}”" for each in [*chain, task]]
    if len(names) > MAX_TASKS_NAMED:
        names[2:-1] = [f"a chain of {len(names) - 3} more"]
    circle = f"{names[0]} already waits for {', which waits for '.join(names[1:])}"
    raise Conflict("task_cycle", f"{circle}. None of them could ever start.", field="waits_for")


def _standing(task: Task, other: Task, tries: Sequence[Run]) -> tuple[WaitState, str]:
    if other.state == Task.State.CLAIMED:
        return _standing_of_runs(task, other, own_tries(tries))
    if other.archived_at:
        return WaitState.STUCK, "It was archived before it started."
    if other.state == Task.State.BLOCKED:
        return WaitState.STUCK, "It could not start."
    return WaitState.WAITING, f"It is in {other.get_state_display()}."


def _standing_of_runs(task: Task, other: Task, tries: Sequence[Run]) -> tuple[WaitState, str]:
    if not tries:
        return WaitState.STUCK, "Its run was deleted."
    # The first, since a small follow-up that stays cannot stand in for the work itself.
    if landed := next(filter(_has_landed, tries), None):
        if getattr(landed, "is_reverted", False):
            return WaitState.STUCK, "It landed, but has been reverted."
        is_elsewhere = landed.target_branch != other.project.default_branch
        if is_elsewhere and task.workflow_id != other.workflow_id:
            return WaitState.STUCK, f"It landed on another branch, {landed.target_branch}."
        return WaitState.OVER, "It has landed."
    if (last := last_try(tries)).ended_at is None:
        return WaitState.WAITING, "It is under way."
    if delivered := delivered_try(tries):
        if delivered.pull_request_state == "closed":
            return WaitState.STUCK, "Its pull request was closed."
        return WaitState.WAITING, "Its pull request has not been merged yet."
    return WaitState.STUCK, f"It did not land: {run_state(last).word.lower()}."


def _has_landed(run: Run) -> bool:
    """A workflow may merge one change, and then end badly over a second."""
    is_there = run.status == Run.Status.MERGED or run.status_reason == "already_on_branch"
    is_there |= run.status_reason == "pull_request_opened" and run.pull_request_state == "merged"
    return is_there or bool(run.ended_at and run.landed_commit)
