"""Starting Ready tasks. A request only says "look at Ready", so repeating one is safe."""

import logging
from contextlib import suppress

from django.core.exceptions import PermissionDenied
from django.db import Error, transaction
from django.forms import model_to_dict
from django.utils import timezone

from projects.jobs import tasks
from projects.models import Project
from projects.refusals import Refusal
from runs.actions import start_orchestration, start_run
from runs.coordinator.shapes import starts_children
from runs.engine.pull_requests import reviews_pull_request
from runs.intake.board.columns import active_runs
from runs.intake.board.dependencies import held_back
from runs.intake.board.models import Board, Task
from runs.models import Run
from workflows.language import Workflow
from workflows.language.calls import expand
from workflows.library.entries import Entry, find_workflow

logger = logging.getLogger(__name__)


class Overtaken(Exception):
    """Another picker, or a person, changed the board while the task's run was being prepared."""


def has_ready_tasks() -> bool:
    return Task.objects.in_state(Task.State.READY).exists()


def pick_up() -> None:
    """One heartbeat: each project starts as many of its Ready tasks as it has room for."""
    ready = Task.objects.in_state(Task.State.READY)
    for project in Project.objects.filter(pk__in=ready.values("project")):
        allowance = Board.of(project).max_ready_per_heartbeat
        while allowance and (task := _next_task(board := Board.of(project))):
            with suppress(Overtaken):
                allowance -= _take(task, board)


PICK_UP = tasks.Task("pick_up", pick_up)


def _next_task(board: Board) -> Task | None:
    if active_runs(board.project).count() >= board.max_active_runs:
        return None
    ready = board.project.tasks.in_state(Task.State.READY)
    waiting = ready.exclude(waits_for=None, series="")
    waiting = waiting.only("project", "state", "waits_for", "series")
    return ready.exclude(pk__in=held_back(waiting)).first()


def _take(task: Task, board: Board) -> bool:
    """Start the task or block it, and say whether it started."""
    try:
        _start(task, board)
        return True
    except Refusal as refusal:
        _block(task, board, refusal.code, refusal.message)
    except PermissionDenied:
        who = task.readied_by or "The person who made it ready"
        message = f"{who} can no longer start runs here. Send it to Ready to start it as yourself."
        _block(task, board, "access_lost", message)
    except (Error, Overtaken):
        raise  # Neither is the task's trouble: it stays ready.
    except Exception:
        # Left at the head of Ready, it would fail again every heartbeat and hold up the rest.
        logger.exception("Task %s could not start.", task.pk)
        message = "Starting it failed. The server's log has the details."
        _block(task, board, "internal_error", message)
    return False


def _start(task: Task, board: Board) -> None:
    user, project = task.readied_by, task.project
    if user is None or not user.is_active:
        raise PermissionDenied

    def claim(run: Run) -> None:
        run.auto_approve_tools, run.slot = board.pickup_auto_approve_tools, task.slot
        _settle(task, board, state=Task.State.CLAIMED, run=run.pk)

    entry = workflow_of(task)
    if entry and _is_walked_as_drawn(task, entry.valid_workflow()):
        start_run(user, project, task.goal, entry, inputs=task.inputs, before_saving=claim)
    else:
        start_orchestration(
            user,
            project,
            task.goal,
            entry or "",
            inputs=task.inputs,
            autopilot=board.pickup_autopilot,
            before_saving=claim,
        )


def _is_walked_as_drawn(task: Task, workflow: Workflow) -> bool:
    """A workflow with a trigger has said what it is for, so the Coordinator has nothing to ask."""
    whole = expand(workflow)
    return bool(task.series) or starts_children(whole) or reviews_pull_request(whole)


def workflow_of(task: Task) -> Entry | None:
    if task.workflow_yaml:
        return Entry.from_text(task.workflow_yaml, task.workflow_source)
    return find_workflow(task.project, task.workflow_id) if task.workflow_id else None


def _block(task: Task, board: Board, code: str, message: str) -> None:
    _settle(task, board, state=Task.State.BLOCKED, problem_code=code, problem=message)


@transaction.atomic
def _settle(task: Task, board: Board, **fields: object) -> None:
    """Git is slow, so it was asked with no lock held. Under the lock, all must still be as seen."""
    locked = Board.lock(task.project)
    as_seen = Task.objects.filter(pk=task.pk, updated_at=task.updated_at)
    if (
        model_to_dict(locked) != model_to_dict(board)
        or _next_task(locked) != task
        or not as_seen.update(updated_at=timezone.now(), **fields)
    ):
        raise Overtaken
