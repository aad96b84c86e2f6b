"""What the workers do for the engine."""

from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.db.models.functions import Now

from projects.base.locks import StillHeld
from projects.jobs.tasks import Task
from runs.engine.waits.wakeup import Wakeup
from runs.models import Run
from runs.models.run import RunQuerySet
from runs.worker.cleanup import clean_up
from runs.worker.driver import POLL_SECONDS, Driver
from runs.workspace.file_lock import hold_files

CLUSTER = "runs"
# No wakeup announces that a lease has run out, or that a timed wait is over.
LOOK_SECONDS = 0.5


def drive_runs(driver: Driver, is_over: Callable[[], bool]) -> None:
    """Claim runs and look after them, until ``is_over``. The caller then retires the driver."""
    wakeup, patience = Wakeup(), min(LOOK_SECONDS, settings.AGENTWEAVER_LEASE_SECONDS / 6)
    while not is_over():
        if not driver.tick(unattended_runs()):
            wakeup.wait(POLL_SECONDS if driver.is_full else patience)


def clean_up_run(run_id: UUID) -> None:
    """Clear up after a run that ended while no worker held it."""
    with suppress(StillHeld), hold_files(run_id):  # Several workers may sweep at once.
        for run in Run.objects.filter(pk=run_id).select_related("project"):
            clean_up(run)
            run.save(update_fields=["head_commit", "tree_hash"])


CLEAN_UP = Task("clean_up_run", clean_up_run, at_once=4)


def unattended_runs() -> RunQuerySet:
    now = Now()
    return Run.objects.exclude(attended_until__gte=now).exclude(parent__attended_until__gte=now)
