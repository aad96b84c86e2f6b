"""Drives many claimed runs on threads, since agents mostly wait on the network."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import OperationalError, connection

from projects.jobs.claiming import this_process
from runs.engine.lease import Lease, renew
from runs.engine.waits.wakeup import wake_workers
from runs.models import Run
from runs.models.run import RunQuerySet
from runs.worker.claiming import claim
from runs.worker.walk import drive

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.1
# A few at a time, so that the workers share a burst of runs.
CLAIMS_PER_TICK = 8


class Driver:
    """Its owner calls ``tick`` several times within a lease; that is also the heartbeat."""

    def __init__(self, on_tick: Callable[[], None] = lambda: None) -> None:
        self._on_tick = on_tick
        self._owner = this_process()
        self._threads: dict[Lease, threading.Thread] = {}
        self._renewed_at = time.monotonic()

    @property
    def is_busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads.values())

    @property
    def is_full(self) -> bool:
        return self._free_places <= 0

    @property
    def _free_places(self) -> int:
        return int(settings.AGENTWEAVER_MAX_RUNS) - len(self._threads)

    def tick(self, runs: RunQuerySet) -> int:
        """Look after the runs in hand, and take a few due ones of ``runs``. Returns how many."""
        self._on_tick()
        self._threads = {lease: t for lease, t in self._threads.items() if t.is_alive()}
        try:
            self._watch()
            # A lease of ours that lapsed while the machine slept is renewed, not claimed twice.
            others = runs.exclude(pk__in=[lease.run_id for lease in self._threads])
            leases = claim(others, self._owner, min(self._free_places, CLAIMS_PER_TICK))
        except OperationalError:
            connection.close()  # The database is away or busy. The next tick connects afresh.
            return 0
        for lease in leases:
            about = {"run_id": str(lease.run_id), "is_recovery": lease.is_recovery}
            logger.info("Claimed run %s", lease.run_id, extra=about)
            self._threads[lease] = threading.Thread(target=_drive, args=[lease], daemon=True)
            self._threads[lease].start()
        return len(leases)

    def retire(self) -> None:
        """Hand each run back as soon as its present call is journalled."""
        for lease in self._threads:
            lease.retiring.set()
        while self.is_busy:
            self.tick(Run.objects.none())
            time.sleep(POLL_SECONDS)

    def _watch(self) -> None:
        if not self._threads:
            return
        rows = Run.objects.filter(pk__in=[lease.run_id for lease in self._threads])
        going_on = rows.filter(cancel_requested_at=None)
        wanted = {
            (run_id, token): taken_over_at
            for run_id, token, taken_over_at in going_on.values_list(
                "pk", "lease_token", "taken_over_at"
            )
        }
        for lease in self._threads:
            if (lease.run_id, lease.token) not in wanted:
                lease.stopped.set()
            elif wanted[lease.run_id, lease.token]:  # Whoever claims it next parks it.
                lease.retiring.set()
        is_time = time.monotonic() - self._renewed_at > settings.AGENTWEAVER_LEASE_SECONDS / 3
        if is_time and renew(rows.filter(lease_owner=self._owner)):
            self._renewed_at = time.monotonic()


def _drive(lease: Lease) -> None:
    try:
        # Without a database nothing can be recorded. The lease runs out, and the run is claimed.
        with suppress(OperationalError):
            drive(lease)
            wake_workers()  # The run may be due again, or its parent, or the next to land.
    finally:
        connection.close()
