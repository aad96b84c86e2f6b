"""Cancelling the run that a firing replaces, unless that would undo what a person has done.

It is a background task because finding edits takes git, which no transaction waits for.
"""

from uuid import UUID

from django.db import transaction

from projects.jobs import tasks
from runs.checks.reviews.models import Comment, FileEdit
from runs.engine import hand_edits
from runs.engine.cancelling import request_cancel
from runs.engine.lease import lock
from runs.engine.waits.wakeup import wake_workers
from runs.intake.automation.models import Firing
from runs.intake.board.models import Task
from runs.intake.board.series import started_in
from runs.models import Event, PendingRequest, Run, Steering
from runs.workspace.file_lock import hold_files
from runs.workspace.workspace import Workspace

REPLACED = "replaced"
EDITED = "a person has edited its files"


def replace_earlier_runs(task_id: UUID) -> None:
    """Nothing is cancelled for a task that has left Ready meanwhile."""
    for earlier in started_in(Task.objects.in_state(Task.State.READY).filter(pk=task_id)):
        assert earlier.run is not None
        run = Run.objects.get(pk=earlier.run.pk)
        is_edited = any(map(_has_unseen_edits, Run.objects.family_of(run.pk).unfinished()))
        with transaction.atomic():
            lock(run)
            if run.ended_at and not earlier.run.ended_at:
                continue
            if why := _reason_to_keep(run, earlier.task) or (EDITED if is_edited else ""):
                code, reason = "queued", f"It was queued, and the earlier run kept, since {why}."
            else:
                request_cancel(run, REPLACED)
                wake_workers()
                code, reason = REPLACED, "It replaced an earlier run, which was cancelled."
            Firing.objects.filter(task=task_id, reason_code="queued").update(
                earlier_task=earlier.task, reason_code=code, reason=reason
            )


REPLACE = tasks.Task("replace_run", replace_earlier_runs)


def _reason_to_keep(run: Run, task: Task) -> str:
    """The caller holds the run, so nobody can begin any of these meanwhile."""
    family = Run.objects.family_of(run.pk)
    events = Event.objects.filter(run__in=family)
    if run.ended_at:
        return "its pull request is open"
    if run.pk != task.run_id or events.filter(type="run.retried").exists():
        return "it has been retried or followed up"
    if events.filter(type="run.taken_over").exists():
        return "a person has taken it over"
    if (
        events.filter(type=hand_edits.EVENT).exists()
        or FileEdit.objects.filter(step__run=run).exists()
    ):
        return EDITED
    if (
        PendingRequest.objects.filter(run__in=family).exclude(answered_by=None).exists()
        or Steering.objects.filter(run__in=family).exists()
        or Comment.objects.filter(run=run).exists()
    ):
        return "a person has reviewed, answered or steered it"
    if run.steps.filter(kind__in=("merge", "open-pull-request")).exists():
        return "its change has begun to land"
    return ""


def _has_unseen_edits(run: Run) -> bool:
    """Those made while it waits. A worker that holds it has the files, and saves what is there."""
    step = run.steps.own().position()
    if step is None or run.lease_owner:
        return False
    with hold_files(run.pk):
        worktree = Workspace(run.project, str(run.pk)).worktree
        return hand_edits.HandEdits(run, step, worktree).exist()
