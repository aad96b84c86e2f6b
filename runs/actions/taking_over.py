"""A person stops the agents, works in the run's worktree, and gives it back."""

from pathlib import Path

from django.db import transaction
from django.utils import timezone

from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict
from runs.actions.answering import wake
from runs.actions.reviewing import withdraw_review
from runs.actions.steering import add_steering
from runs.engine.events import emit
from runs.engine.lease import lock
from runs.engine.routing.required_gates import is_after_landing
from runs.engine.transitions import status_changed
from runs.engine.waits.attention import due_at
from runs.engine.waits.budget_waits import free_budget_waits
from runs.engine.waits.wakeup import wake_workers
from runs.models import PendingRequest, Run, Steering
from runs.workspace.workspace import Workspace


def worktree_path(run: Run) -> Path | None:
    """None until the files have been checked out, and once the run has ended."""
    if run.ended_at or not run.project.is_available:
        return None
    worktree = Workspace(run.project, str(run.pk)).worktree
    return worktree.path if worktree.is_intact else None


@transaction.atomic
def take_over(user: User, run: Run) -> None:
    """Its agents, and its children's, stop once their present call or command has finished."""
    require_role(user, run.project, Role.CONTRIBUTOR)
    lock(run)
    step = run.steps.position()
    if run.ended_at or run.cancel_requested_at or (step and is_after_landing(run, step)):
        raise Conflict("run_ended", "That run has ended, so it cannot be taken over.")
    if run.taken_over_at and run.taken_over_by != user:
        raise Conflict("run_taken_over", f"{run.taken_over_by or 'Someone'} has taken it over.")
    if run.taken_over_at:
        return
    run.taken_over_at, run.taken_over_by = timezone.now(), user
    family = Run.objects.family_of(run.pk).unfinished().filter(taken_over_at=None)
    family.update(taken_over_at=run.taken_over_at, taken_over_by=user)
    emit(run, "run.taken_over", by=user.get_username())
    record(user, "run.taken_over", run.project, run, run_id=run.pk)
    wake(run)


@transaction.atomic
def hand_back(user: User, run: Run, note: str = "") -> None:
    """The edits join the change, and the agents hear the note.

    A run in review need not have been taken over: its edits are then checked, and it comes back.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    lock(run)
    request = run.pending_request()
    review = request if request and request.kind == PendingRequest.Kind.REVIEW else None
    if not (run.taken_over_at or review):
        raise Conflict("run_not_taken_over", "Nobody has taken this run over.")
    if _is_held_with_parent(run):
        raise Conflict("run_taken_over", "This part was paused with its run. Hand that back.")
    if not may_hand_back(user, run):
        raise Conflict("run_taken_over", f"Only {run.taken_over_by} or an owner can hand it back.")
    together = Run.objects.family_of(run.pk).filter(taken_over_at=run.taken_over_at)
    held = list(together) if run.taken_over_at else []
    for each in (run, *held):
        each.taken_over_at, each.taken_over_by = None, None
        each.save(update_fields=["taken_over_at", "taken_over_by"])
    if note.strip():
        add_steering(user, run, Steering.Kind.SEND, note)
    emit(run, "run.handed_back", by=user.get_username(), note=note.strip())
    record(user, "run.handed_back", run.project, run, run_id=run.pk)
    if review:
        withdraw_review(user, run, review)
    for each in held:
        idle = Run.objects.filter(pk=each.pk, lease_owner="")
        idle.update(claimable_at=due_at(each, each.pending_request()))
        status_changed.send(Run, run=each)  # A wait that began meanwhile has called nobody yet.
    free_budget_waits(PendingRequest.objects.filter(run__in=held))
    wake_workers()


def may_hand_back(user: User, run: Run) -> bool:
    """Nobody but an owner takes the worktree from under someone's hands."""
    needed = Role.CONTRIBUTOR if run.taken_over_by in (None, user) else Role.OWNER
    return (run.project.role_of(user) or Role.VIEWER) >= needed and not _is_held_with_parent(run)


def _is_held_with_parent(run: Run) -> bool:
    return bool(run.parent and run.taken_over_at and run.parent.taken_over_at == run.taken_over_at)
