"""Claiming queued tasks and carrying them out.

A claim is a conditional UPDATE that moves ``claimable_at`` to the end of a lease. So recovery is
claiming: the task of a dead worker simply falls due again.
"""

import logging
import math
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import Error, connection
from django.db.models import F

from projects.base.faults import FaultPoint
from projects.jobs.models import MAX_ATTEMPTS, QueuedTask, from_now
from projects.jobs.tasks import TASKS, Task

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.1
# Often, so that a lease that ran out while the machine slept is soon held again.
RENEW_SECONDS = 1
# After that an attempt counts as hung: its lease is left to run out, and its place is free.
TIME_LIMIT_SECONDS = 3600


def owner_prefix(process_group: int) -> str:
    """How the leases of a process group begin, so that its supervisor can hand them back."""
    return f"{socket.gethostname()}:{process_group}:"


def this_process() -> str:
    return f"{owner_prefix(os.getpgrp())}{os.getpid()}"


def hand_back(process_group: int) -> None:
    """Make the tasks of an ended group due, without waiting for their leases."""
    theirs = QueuedTask.objects.filter(lease_owner__startswith=owner_prefix(process_group))
    theirs.update(claimable_at=from_now())


class Lease:
    """One attempt's hold on a queued task."""

    def __init__(self, queued: QueuedTask, seconds: float = math.inf) -> None:
        self.queued, self.task = queued, TASKS[queued.name]
        self._row = QueuedTask.objects.filter(pk=queued.pk, attempts=queued.attempts)
        self._deadline = time.monotonic() + seconds

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def carry_out(self) -> None:
        subject_id = self.queued.subject_id
        with self.kept():
            if self.queued.attempts <= MAX_ATTEMPTS:
                FaultPoint.TASK_CLAIMED.reach(self.task.name)
                self.task.function(*filter(None, [subject_id]))
                FaultPoint.TASK_DONE.reach(self.task.name)
            else:
                logger.error("%s was given up after %d attempts.", self.queued, MAX_ATTEMPTS)
                if subject_id:
                    self.task.give_up(subject_id)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Renew the lease during the block. The task is done unless the block raises."""
        ended = threading.Event()
        threading.Thread(target=self._renew_until, args=[ended], daemon=True).start()
        try:
            yield
            self._row.delete()
        finally:
            ended.set()

    def _renew_until(self, ended: threading.Event) -> None:
        pause = min(RENEW_SECONDS, settings.AGENTWEAVER_LEASE_SECONDS / 3)
        while not ended.wait(pause) and not self.is_overdue:
            with suppress(Error):  # The database is away or busy. The next turn connects afresh.
                self._row.update(claimable_at=from_now(_lease()))
            connection.close()


def claim(names: Collection[str], in_hand: Collection[Lease] = ()) -> Lease | None:
    """Take the task that has been due for longest, among those with these names."""
    due = QueuedTask.objects.due().filter(name__in=names)
    due = due.exclude(pk__in=[lease.queued.pk for lease in in_hand])
    while queued := due.order_by("claimable_at", "pk").first():
        if due.filter(pk=queued.pk, attempts=queued.attempts).update(
            attempts=F("attempts") + 1, lease_owner=this_process(), claimable_at=from_now(_lease())
        ):
            queued.attempts += 1
            if queued.attempts <= MAX_ATTEMPTS:
                # This attempt has yet to begin, so it serves all who have asked for the same.
                same = QueuedTask.objects.filter(name=queued.name, subject_id=queued.subject_id)
                same.waiting().exclude(pk=queued.pk).delete()
            return Lease(queued, TIME_LIMIT_SECONDS)
    return None


def lease_here(task: Task, subject_id: UUID) -> Lease:
    """For work that this process does itself. Should it die, a worker takes the task."""
    held = {"attempts": 1, "lease_owner": this_process(), "claimable_at": from_now(_lease())}
    return Lease(task.rows.create(name=task.name, subject_id=subject_id, **held))


class Runner:
    """Carries out each task on a thread, since they mostly wait for a model, git or a command."""

    def __init__(self, on_tick: Callable[[], None] = lambda: None) -> None:
        self._on_tick = on_tick
        self._threads: dict[Lease, threading.Thread] = {}

    @property
    def in_hand(self) -> Counter[str]:
        self._threads = {
            lease: thread
            for lease, thread in self._threads.items()
            if thread.is_alive() and not lease.is_overdue
        }
        return Counter(lease.task.name for lease in self._threads)

    def work(self, is_over: Callable[[], bool]) -> None:
        while not is_over():
            if not self.tick():
                time.sleep(POLL_SECONDS)

    def retire(self) -> None:
        """Wait for the tasks in hand."""
        while self.in_hand:
            self._on_tick()
            time.sleep(POLL_SECONDS)

    def tick(self) -> bool:
        """Start one due task for which there is a place, and say whether there was one."""
        self._on_tick()
        in_hand = self.in_hand
        names = [name for name, task in TASKS.items() if in_hand[name] < task.at_once]
        try:
            lease = claim(names, self._threads)
        except Error:
            connection.close()
            return False
        if lease:
            self._threads[lease] = threading.Thread(target=_carry_out, args=[lease], daemon=True)
            self._threads[lease].start()
        return lease is not None


def _carry_out(lease: Lease) -> None:
    try:
        lease.carry_out()
    except Exception:
        logger.exception("%s failed in attempt %d.", lease.queued, lease.queued.attempts)
    finally:
        connection.close()


def _lease() -> timedelta:
    return timedelta(seconds=settings.AGENTWEAVER_LEASE_SECONDS)
