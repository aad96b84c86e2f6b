"""Who may drive a run, and the transactions that only they can open."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F

from projects.base.faults import FaultPoint
from runs.engine import clock, rows
from runs.engine.exits import Cancelled, LeaseLost, Retiring
from runs.models import Run
from runs.models.run import RunQuerySet

_fence: "ContextVar[Lease | None]" = ContextVar("fence", default=None)
# SQLite's waiting writers sleep and retry, in no order. This way a process has only one of them.
_sqlite_writer = threading.RLock()


def lease_end() -> datetime:
    return clock.now() + timedelta(seconds=settings.AGENTWEAVER_LEASE_SECONDS)


@contextmanager
def writing() -> Iterator[None]:
    """A worker's transaction."""
    needs_lock = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _sqlite_writer if needs_lock else nullcontext(), transaction.atomic():
        yield


class _Deadline(threading.Event):
    """It counts as set once its time has come, or once another is."""

    def __init__(self, other: threading.Event, at: float) -> None:
        super().__init__()
        self._other, self._at = other, at

    def is_set(self) -> bool:
        return self._other.is_set() or time.monotonic() >= self._at


@dataclass(eq=False)
class Lease:
    run_id: UUID
    token: int
    is_recovery: bool = False
    parent_id: UUID | None = None
    stopped: threading.Event = field(default_factory=threading.Event)
    retiring: threading.Event = field(default_factory=threading.Event)
    _is_unbroken: bool = field(default=False, init=False)
    _renewed_at: float = field(default_factory=time.monotonic, init=False)

    @property
    def row(self) -> RunQuerySet:
        """The run, for as long as this lease is the newest."""
        return Run.objects.filter(pk=self.run_id, lease_token=self.token)

    @contextmanager
    def fenced(self, **fields: object) -> Iterator[None]:
        """A transaction that holds the run's row, and that only the lease holder can open.

        Opening it keeps the lease fresh, and stores ``fields`` on the run.
        """
        if _fence.get() is self and not fields:
            yield
            return
        commits = not connection.in_atomic_block
        with writing():
            _lock_parent(self.parent_id)
            ours = {"id": self.run_id, "lease_token": self.token}
            if not rows.update(Run, ours, lease_token=self.token, **self._renewal(), **fields):
                raise LeaseLost
            outer = _fence.set(self)
            try:
                yield
            finally:
                _fence.reset(outer)
            if commits:
                FaultPoint.BEFORE_COMMIT.reach()
        if commits:
            FaultPoint.AFTER_COMMIT.reach()

    def until(self, at: float) -> "Lease":
        """The same lease, for work that must also stop at this time of the monotonic clock."""
        return replace(self, stopped=_Deadline(self.stopped, at))

    def release(self, claimable_at: datetime | None) -> None:
        release(self.row, claimable_at)

    def raise_if_stopped(self) -> None:
        """Stop here if asked to. Called where nothing is half done."""
        if self.stopped.is_set():
            raise Cancelled if self.row.exists() else LeaseLost
        if self.retiring.is_set() and not self._is_unbroken:
            raise Retiring

    @contextmanager
    def unbroken(self) -> Iterator[None]:
        """Work that a leaving worker finishes, since its parts depend on each other's files."""
        outer, self._is_unbroken = self._is_unbroken, True
        try:
            yield
        finally:
            self._is_unbroken = outer

    def _renewal(self) -> dict[str, object]:
        """Not every time: a change to an indexed column doubles PostgreSQL's work on the row."""
        if time.monotonic() - self._renewed_at < settings.AGENTWEAVER_LEASE_SECONDS / 6:
            return {}
        self._renewed_at = time.monotonic()
        return {"claimable_at": clock.after(settings.AGENTWEAVER_LEASE_SECONDS)}


@writing()
def renew(runs: RunQuerySet) -> bool:
    """It waits for no row. False means that it passed one over, and should be called again."""
    free = runs.select_for_update(skip_locked=True, no_key=True).values("pk")
    end = clock.after(settings.AGENTWEAVER_LEASE_SECONDS)
    return Run.objects.filter(pk__in=free).update(claimable_at=end) >= runs.count()


def release(runs: RunQuerySet, claimable_at: datetime | None) -> None:
    runs.update(lease_owner="", lease_token=F("lease_token") + 1, claimable_at=claimable_at)


def lock(run: Run) -> None:
    """Hold the run's row until the transaction ends, and read it afresh."""
    _lock_parent(run.parent_id)
    run.refresh_from_db(from_queryset=Run.objects.select_for_update())


def _lock_parent(parent_id: UUID | None) -> None:
    """A child writes to its parent and a parent to its children, so the parent is locked first."""
    if parent_id and connection.features.has_select_for_update:
        Run.objects.filter(pk=parent_id).select_for_update().values("pk").get()
