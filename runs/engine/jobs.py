"""The engine's django-q2 tasks. A message only says "look for work", so losing one is safe."""

import time
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from django_q.tasks import async_task
from filelock import FileLock, Timeout

from runs.engine.cleanup import put_away
from runs.engine.driver import POLL_SECONDS, Driver
from runs.models import Run
from runs.models.run import RunQuerySet

CLUSTER = "runs"
SHIFT_SECONDS = 3000


def wake_workers() -> None:
    async_task(f"{__name__}.drive_runs", cluster=CLUSTER)


def drive_runs() -> None:
    """Drive runs until none is left or the shift is over. One driver claims per host."""
    try:
        shift = FileLock(Path(settings.AGENTWEAVER_HOME) / "driver.lock").acquire(timeout=0)
    except Timeout:
        return
    driver = Driver()
    shift_end = time.monotonic() + SHIFT_SECONDS
    with shift:
        while time.monotonic() < shift_end and (driver.is_busy or _due_soon()):
            driver.tick(unattended_runs())
            time.sleep(POLL_SECONDS)
    if driver.is_busy or _due_soon():  # A message may have been turned away at the lock.
        wake_workers()
    driver.retire()


def put_away_run(run_id: UUID) -> None:
    """Clear up after a run that ended while no worker held it."""
    for run in Run.objects.filter(pk=run_id).select_related("project"):
        put_away(run)
        run.save(update_fields=["head_commit", "tree_hash"])


def unattended_runs() -> RunQuerySet:
    now = timezone.now()
    return Run.objects.exclude(attended_until__gte=now).exclude(parent__attended_until__gte=now)


def _due_soon() -> bool:
    soon = timezone.now() + timedelta(seconds=10)
    return unattended_runs().filter(claimable_at__lte=soon).exists()
