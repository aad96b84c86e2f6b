"""Every change that a person makes to a board. Each holds the lock that pickup holds."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.text import Truncator

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal, require_valid
from runs.engine.values.inputs import checked_inputs
from runs.intake.board.columns import Stage, ended_runs
from runs.intake.board.dependencies import held_back, require_no_cycle
from runs.intake.board.models import (
    MAX_DESCRIPTION_CHARACTERS,
    MAX_EXTERNAL_ID_CHARACTERS,
    MAX_TITLE_CHARACTERS,
    ArchivedRun,
    Board,
    Task,
)
from runs.intake.board.pickup import PICK_UP, workflow_of
from runs.intake.board.tries import last_try, shown_try, tries_by_budget
from runs.models import Run
from workflows.library.entries import Entry, find_workflow, require_active

State = Task.State

MAX_UNSTARTED_TASKS = 500


@transaction.atomic
def capture_task(
    user: User,
    project: Project,
    title: str,
    description: str = "",
    *,
    external_id: str = "",
    workflow: str | Entry = "",
    inputs: Mapping[str, object] | None = None,
    waits_for: UUID | str = "",
    series: str = "",
    slot: datetime | None = None,
    ready: bool = False,
) -> tuple[Task, bool]:
    """The task, and whether it is new: a known ``external_id`` returns its task unchanged.

    A ``workflow`` given by id is read when the task starts. A loaded one is kept as it is now.
    """
    _lock_board(user, project)
    external_id = _within(MAX_EXTERNAL_ID_CHARACTERS, "external_id", external_id.strip())
    if external_id and (known := project.tasks.filter(external_id=external_id).first()):
        return known, False
    _require_below_limit(project)
    task = Task(project=project, external_id=external_id, created_by=user)
    _set_text(task, title, description)
    _set_workflow(task, workflow)
    task.series, task.slot = series, slot
    if inputs is not None:
        _set_inputs(task, inputs)
    _set_waits_for(task, waits_for)
    _enter(user, task, State.READY if ready else State.BACKLOG)
    _save_at(task, None)
    if ready:
        PICK_UP.queue()
    return task, True


def run_now(
    user: User, project: Project, workflow_id: str, inputs: Mapping[str, object] | None = None
) -> Task:
    """Queue the workflow as it is saved at this moment."""
    require_role(user, project, Role.CONTRIBUTOR)
    entry = find_workflow(project, workflow_id)
    workflow = entry.valid_workflow()
    require_active(project, workflow)
    title = Truncator(f"Run {workflow.name}").chars(MAX_TITLE_CHARACTERS)
    description = workflow.description[:MAX_DESCRIPTION_CHARACTERS]
    return capture_task(
        user, project, title, description, workflow=entry, inputs=inputs or {}, ready=True
    )[0]


@transaction.atomic
def edit_task(
    user: User,
    task: Task,
    *,
    title: str | None = None,
    description: str | None = None,
    workflow_id: str | None = None,
    inputs: Mapping[str, object] | None = None,
    waits_for: UUID | str | None = None,
) -> None:
    """What is None stays. An empty ``workflow_id`` leaves the choice to the Coordinator, and an
    empty ``waits_for`` ends the wait.
    """
    _lock_unstarted(user, task)
    _set_text(
        task,
        task.title if title is None else title,
        task.description if description is None else description,
    )
    if workflow_id is not None and workflow_id != task.workflow_id:
        _set_workflow(task, workflow_id)
    if inputs is not None:
        _set_inputs(task, inputs)
    if waits_for is not None:
        _set_waits_for(task, waits_for)
    task.save()


@transaction.atomic
def move_task(user: User, task: Task, state: str, index: int | None = None) -> None:
    """To Backlog or Ready, from either of them, Problems or the archive. Last, by default."""
    _lock_unstarted(user, task)
    if state not in (State.BACKLOG, State.READY):
        raise Refusal("invalid_state", "A task can be moved to backlog or to ready.")
    if task.archived_at:
        _require_below_limit(task.project)
    if task.archived_at or task.state != state:
        _enter(user, task, State(state))
        if state == State.READY:
            PICK_UP.queue()
    elif index is None:
        return
    _save_at(task, index)


@transaction.atomic
def reorder_task(user: User, task: Task, index: int) -> None:
    _lock_unstarted(user, task)
    if task.archived_at or task.state == State.BLOCKED:
        raise Conflict("task_not_ranked", "Only a task in Backlog or Ready has a rank.")
    _save_at(task, index)


@transaction.atomic
def send_all_to_ready(user: User, project: Project, source: Task.State = State.BACKLOG) -> int:
    """From Backlog or Problems, in order, behind what is ready already. Returns how many moved."""
    _lock_board(user, project)
    tasks = list(project.tasks.in_state(source))
    for rank, task in enumerate(tasks, _next_rank(project, State.READY)):
        _enter(user, task, State.READY)
        task.rank, task.updated_at = rank, timezone.now()
    changed = ["state", "readied_by", "problem_code", "problem", "rank", "updated_at"]
    Task.objects.bulk_update(tasks, changed)
    if tasks:
        PICK_UP.queue()
    return len(tasks)


@transaction.atomic
def delete_task(user: User, task: Task) -> None:
    _lock_unstarted(user, task)
    block_tasks_waiting_for(task)
    task.delete()


def block_tasks_waiting_for(task: Task) -> None:
    """Before it is deleted, under the board's lock. They would else start without its work."""
    waiting = held_back(task.waiting_tasks.in_state(State.READY))
    Task.objects.filter(pk__in=waiting).update(
        state=State.BLOCKED,
        problem_code="awaited_task_deleted",
        problem="The task that it waited for was deleted. Send it to Ready to start it anyway.",
        updated_at=timezone.now(),
    )


@transaction.atomic
def archive_task(user: User, task: Task) -> None:
    """Unlike a deleted task, it keeps its external id and so is not captured a second time."""
    _lock_task(user, task)
    if run := task.current_run():
        archive_run(user, run)
    task.archived_at = timezone.now()
    task.save()


def archive_run(user: User, run: Run) -> None:
    require_role(user, run.project, Role.CONTRIBUTOR)
    if run.ended_at is None:
        raise Conflict("run_not_ended", "The run has not ended. Wait for it, or cancel it first.")
    tries = tries_by_budget([run.budget_id])[run.budget_id]
    # A card is on the board for its last try, even when it shows an earlier one.
    is_shown = tries and shown_try(tries) == run
    _archive({run.pk, last_try(tries).pk} if is_shown else {run.pk})


@transaction.atomic
def archive_column(user: User, project: Project, stage: str) -> None:
    """Empty Problems or Done, including the older cards that the board leaves out."""
    _lock_board(user, project)
    if stage not in (Stage.PROBLEMS, Stage.DONE):
        raise Refusal("invalid_column", "Only Problems and Done can be archived as a whole.")
    _archive(ended_runs(project, Stage(stage)).values_list("pk", flat=True))
    if stage == Stage.PROBLEMS:
        project.tasks.in_state(State.BLOCKED).update(archived_at=timezone.now())


@transaction.atomic
def change_settings(user: User, project: Project, **values: int | bool) -> Board:
    board = _lock_board(user, project, Role.OWNER)
    for name, value in values.items():
        setattr(board, name, value)
    require_valid(board, "invalid_setting")
    board.save()
    record(user, "settings.pickup_changed", project, **values)
    return board


def _lock_board(user: User, project: Project, role: Role = Role.CONTRIBUTOR) -> Board:
    require_role(user, project, role)
    return Board.lock(project)


def _lock_task(user: User, task: Task) -> None:
    _lock_board(user, task.project)
    try:
        task.refresh_from_db()
    except Task.DoesNotExist:
        raise Conflict("task_deleted", "Someone has deleted this task.") from None


def _lock_unstarted(user: User, task: Task) -> None:
    _lock_task(user, task)
    if task.state == State.CLAIMED:
        raise Conflict("task_claimed", "This task has started. Steer or cancel its run instead.")


def _require_below_limit(project: Project) -> None:
    if project.tasks.unstarted().count() >= MAX_UNSTARTED_TASKS:
        message = f"A board holds {MAX_UNSTARTED_TASKS} tasks that have not started. Archive some."
        raise Conflict("board_full", message)


def _set_text(task: Task, title: str, description: str) -> None:
    if not (title := " ".join(title.split())):
        raise Refusal("title_required", "Give the task a title.", field="title")
    description = description.replace("\r\n", "\n").strip()
    task.title = _within(MAX_TITLE_CHARACTERS, "title", title)
    task.description = _within(MAX_DESCRIPTION_CHARACTERS, "description", description)


def _within(limit: int, field: str, text: str) -> str:
    if len(text) > limit:
        message = f"The {field.replace('_', ' ')} can have {limit:,} characters at most."
        raise Refusal(f"{field}_too_long", message, field=field)
    return text


def _set_workflow(task: Task, workflow: str | Entry) -> None:
    task.inputs, task.series, task.slot = {}, "", None
    if isinstance(workflow, Entry):
        task.workflow_id = workflow.valid_workflow().id
        task.workflow_source, task.workflow_yaml = workflow.source, workflow.pinned_text
    else:
        task.workflow_id = workflow and find_workflow(task.project, workflow).id
        task.workflow_source = task.workflow_yaml = ""


def _set_inputs(task: Task, inputs: Mapping[str, object]) -> None:
    """They are checked again when the task starts, as its workflow may have changed by then."""
    entry = workflow_of(task)
    checked = checked_inputs(entry.workflow if entry else None, inputs)
    task.inputs = {key: value for key, value in checked.items() if key in inputs}


def _set_waits_for(task: Task, other_id: UUID | str) -> None:
    try:
        other = task.project.tasks.get(pk=other_id) if other_id else None
    except (Task.DoesNotExist, ValidationError):
        message = "This project has no such task to wait for. It may have been deleted."
        raise Refusal("task_not_found", message, field="waits_for") from None
    if other:
        require_no_cycle(task, other)
    task.waits_for = other


def _enter(user: User, task: Task, state: Task.State) -> None:
    task.state, task.readied_by = state, user if state == State.READY else None
    task.problem_code, task.problem, task.archived_at = "", "", None


def _save_at(task: Task, index: int | None) -> None:
    """Save the task at that place in its column. None, or a place beyond the end, is last."""
    if index is None:
        task.rank = _next_rank(task.project, task.state)
    else:
        others = Task.objects.in_state(task.state).filter(project=task.project).exclude(pk=task.pk)
        column = list(others.only("rank"))
        column.insert(min(max(index, 0), len(column)), task)
        shifted = []
        for rank, each in enumerate(column):
            if each.rank != rank:
                each.rank = rank
                shifted.append(each)
        Task.objects.bulk_update(shifted, ["rank"])
    task.save()


def _next_rank(project: Project, state: str) -> int:
    last: int = project.tasks.in_state(state).aggregate(last=Max("rank", default=-1))["last"]
    return last + 1


def _archive(run_ids: Iterable[UUID]) -> None:
    ArchivedRun.objects.bulk_create(
        [ArchivedRun(run_id=run_id, archived_at=timezone.now()) for run_id in run_ids],
        update_conflicts=True,
        update_fields=["archived_at"],
        unique_fields=["run"],
    )
