"""Driving a run and its children from this process, with a server's workers kept away."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import OperationalError, connection

from runs.engine.lease import lease_end
from runs.models import Run
from runs.worker.driver import POLL_SECONDS, Driver


@contextmanager
def attending(run: Run) -> Iterator[threading.Thread]:
    """The heartbeat has a thread of its own, so it goes on while a prompt or a pager waits."""
    leaving = threading.Event()
    heartbeat = threading.Thread(target=_attend, args=[run, leaving], daemon=True)
    heartbeat.start()
    try:
        yield heartbeat
    finally:
        leaving.set()
        heartbeat.join()
        Run.objects.filter(pk=run.pk).update(attended_until=None)


def _attend(run: Run, leaving: threading.Event) -> None:
    driver, row, renew_at = Driver(), Run.objects.filter(pk=run.pk), 0.0
    try:
        while not leaving.is_set():
            if time.monotonic() >= renew_at:
                with suppress(OperationalError):
                    row.update(attended_until=lease_end())
                    renew_at = time.monotonic() + settings.AGENTWEAVER_LEASE_SECONDS / 3
            driver.tick(Run.objects.family_of(run.pk))
            leaving.wait(POLL_SECONDS)
    finally:
        connection.close()
