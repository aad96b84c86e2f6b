"""A cancellation is a flag on each run's row, so it reaches every child across any restart."""

from django.dispatch import Signal
from django.utils import timezone

from runs.engine import clock, transitions
from runs.engine.events import emit
from runs.engine.pull_requests import unconfirmed
from runs.engine.routing.moves import Ending
from runs.models import PendingRequest, Run

# Sent with ``run`` inside the transaction that ends it. No worker is there to clear up after it.
cancelled_while_idle = Signal()

_NOT_LANDED = (PendingRequest.Kind.LANDING_BLOCKED, PendingRequest.Kind.MERGE_QUEUED)


def cancelled(run: Run) -> Ending:
    if run.cancel_reason == "parent_cancelled":
        return Ending(Run.Status.CANCELLED, run.cancel_reason, "Its parent run was stopped.")
    if run.cancel_reason == "not_needed":
        return Ending(Run.Status.CANCELLED, run.cancel_reason, "Enough branches had succeeded.")
    if run.cancel_reason == "pull_request_closed":
        return Ending(Run.Status.CANCELLED, "cancelled", "Its pull request is no longer open.")
    if run.cancel_reason == "replaced":
        return Ending(Run.Status.CANCELLED, "cancelled", "A later firing has replaced it.")
    return Ending(Run.Status.CANCELLED, "cancelled", "The run was cancelled.")


def request_cancel(run: Run, reason: str, **provenance: object) -> None:
    """The run ends now, unless a worker must first end its commands or those of a child.

    So must a worker settle a merge or a push that was interrupted: it may have gone through.
    """
    if not run.cancel_requested_at:
        run.cancel_requested_at, run.cancel_reason = timezone.now(), reason
        run.save(update_fields=["cancel_requested_at", "cancel_reason"])
        emit(run, "run.cancel_requested", reason=reason, **provenance)
    if cancel_children(run) or run.lease_owner:
        return
    if _may_have_landed(run) or unconfirmed(run):
        Run.objects.filter(pk=run.pk).update(claimable_at=clock.now())
    else:
        transitions.end(run, cancelled(run))
        cancelled_while_idle.send(Run, run=run)


def _may_have_landed(run: Run) -> bool:
    is_merging = run.steps.filter(kind="merge", ended_at=None).exists()
    return is_merging and run.status_reason not in _NOT_LANDED


def cancel_children(run: Run, reason: str = "parent_cancelled") -> bool:
    """Returns whether any child is still winding up. Its end will wake the run."""
    for child in run.children.unfinished().select_for_update():
        request_cancel(child, reason, parentRunId=str(run.pk))
    return run.children.unfinished().exists()
