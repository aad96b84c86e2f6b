"""Runs land on a branch one at a time, in the order in which they reached their merge.

The queue decides only who is next to run the checks. What keeps an untested tree off the
branch is the compare-and-swap of its ref, so a run that is passed over is in no danger.
"""

from datetime import datetime, timedelta

from django.db.models import Max

from runs.engine import clock
from runs.engine.lease import Lease
from runs.models import PendingRequest, Run
from runs.models.run import RunQuerySet

KIND = PendingRequest.Kind.MERGE_QUEUED
# The run that leaves wakes the next, but misses one that is parking at that moment.
LOOK_AGAIN = timedelta(seconds=10)
# A run that has been due for this long has nobody to drive it, as when its terminal was closed.
ABANDONED = timedelta(seconds=60)


def join(lease: Lease, run: Run) -> None:
    """Take the last place, unless the run has one."""
    if run.queue_place is not None:
        return
    with lease.fenced():
        sharing = run.project.projects_in_repository()
        list(sharing.select_for_update(no_key=True).order_by("pk").values("pk"))
        run.queue_place = (_queue(run).aggregate(last=Max("queue_place"))["last"] or 0) + 1
        lease.row.update(queue_place=run.queue_place)


def is_behind(run: Run) -> bool:
    return _driven(run).filter(queue_place__lt=run.queue_place).exists()


def next_look() -> datetime:
    return clock.now() + LOOK_AGAIN


def waits_on(lease: Lease) -> bool:
    """Hand a claimed run back if it is still not first. Its request stays as it is."""
    queued = lease.row.filter(status_reason=KIND, cancel_requested_at=None)
    run = queued.select_related("project").first()
    if run is None or run.queue_place is None or not is_behind(run):
        return False
    with lease.fenced():
        run.requests.filter(closed_at=None).update(wake_at=(wake_at := next_look()))
        lease.release(wake_at)
    return True


def leave_unless_landing(run: Run) -> None:
    """After a change of status. A run that waits for anything but the queue holds nobody up."""
    if run.queue_place is None or run.status == Run.Status.MERGING or run.status_reason == KIND:
        return
    run.queue_place = None
    run.save(update_fields=["queue_place"])
    if first := _driven(run).order_by("queue_place").values_list("pk", flat=True).first():
        parked = Run.objects.filter(pk=first, status_reason=KIND, lease_owner="")
        # Two runs that leave at once must not wait for each other's rows.
        if parked.select_for_update(skip_locked=True, no_key=True).values("pk"):
            parked.update(claimable_at=clock.now())


def _queue(run: Run) -> RunQuerySet:
    """Two projects may have adopted one repository."""
    return Run.objects.filter(
        queue_place__isnull=False,
        project__working_directory=run.project.working_directory,
        target_branch=run.target_branch,
    )


def _driven(run: Run) -> RunQuerySet:
    return _queue(run).filter(claimable_at__gt=clock.now() - ABANDONED)
