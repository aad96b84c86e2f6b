"""Starting Ready tasks. A message only says "look at Ready", so losing or repeating one is safe."""

import logging

from django.core.exceptions import PermissionDenied
from django.db import Error, transaction
from django.utils import timezone
from django_q.models import OrmQ

from projects.background import JOBS_CLUSTER, queue_job
from projects.models import Project
from projects.refusals import Refusal
from runs.actions import start_orchestration, start_run
from runs.board.columns import active_runs
from runs.board.models import Board, Task
from runs.coordinator.shapes import starts_children
from runs.models import Run
from workflows.library import Entry, find_workflow

logger = logging.getLogger(__name__)


def request_pickup() -> None:
    queue_job(f"{__name__}.pick_up")


def nudge() -> None:
    """For the supervisor. No message announces that a run has ended, or has begun to wait."""
    queued = OrmQ.objects.filter(key=JOBS_CLUSTER, lock__lte=timezone.now())
    if Task.objects.in_state(Task.State.READY).exists() and not queued.exists():
        request_pickup()


def pick_up() -> None:
    """One heartbeat: each project starts as many of its Ready tasks as it has room for."""
    ready = Task.objects.in_state(Task.State.READY)
    for project in Project.objects.filter(pk__in=ready.values("project")):
        allowance = Board.of(project).max_ready_per_heartbeat
        while allowance and (task := _take_next(project)):
            if task.state == Task.State.CLAIMED:
                allowance -= 1


@transaction.atomic
def _take_next(project: Project) -> Task | None:
    """Counting, starting and claiming share one lock and one commit, so pickers cannot collide."""
    board = Board.lock(project)
    task = project.tasks.in_state(Task.State.READY).first()
    if task is None or active_runs(project).count() >= board.max_active_runs:
        return None
    try:
        with transaction.atomic():
            task.run = _start(task, board)
        task.state = Task.State.CLAIMED
    except Refusal as refusal:
        _block(task, refusal.code, refusal.message)
    except PermissionDenied:
        who = task.readied_by or "The person who made it ready"
        message = f"{who} can no longer start runs here. Send it to Ready to start it as yourself."
        _block(task, "access_lost", message)
    except Error:
        raise  # The database's trouble, and not the task's: it stays ready.
    except Exception:
        # Left at the head of Ready, it would fail again every heartbeat and hold up the rest.
        logger.exception("Task %s could not start.", task.pk)
        _block(task, "internal_error", "Starting it failed. The server's log has the details.")
    task.save()
    return task


def _start(task: Task, board: Board) -> Run:
    user, project = task.readied_by, task.project
    if user is None or not user.is_active:
        raise PermissionDenied
    entry = workflow_of(task)
    if entry and starts_children(entry.valid_workflow()):
        run = start_run(user, project, task.goal, entry, inputs=task.inputs)
        run.auto_approve_tools = board.pickup_auto_approve_tools
        run.save(update_fields=["auto_approve_tools"])
        return run
    return start_orchestration(
        user,
        project,
        task.goal,
        entry or "",
        inputs=task.inputs,
        autopilot=board.pickup_autopilot,
        auto_approve_tools=board.pickup_auto_approve_tools,
    )


def workflow_of(task: Task) -> Entry | None:
    if task.workflow_yaml:
        return Entry.from_text(task.workflow_yaml, task.workflow_source)
    return find_workflow(task.project, task.workflow_id) if task.workflow_id else None


def _block(task: Task, code: str, message: str) -> None:
    task.state, task.problem_code, task.problem = Task.State.BLOCKED, code, message
