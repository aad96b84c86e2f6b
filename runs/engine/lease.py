"""Who may drive a run. Recovery is nothing more than claiming a run whose lease ran out."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from projects.faults import FaultPoint
from runs.engine.exits import Cancelled, LeaseLost, Retiring
from runs.models import Run
from runs.models.run import RunQuerySet


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.AGENTWEAVER_LEASE_SECONDS)


@dataclass(eq=False)
class Lease:
    run_id: UUID
    token: int
    is_recovery: bool = False
    parent_id: UUID | None = None
    stopped: threading.Event = field(default_factory=threading.Event)
    retiring: threading.Event = field(default_factory=threading.Event)

    @property
    def row(self) -> RunQuerySet:
        """The run, for as long as this lease is the newest."""
        return Run.objects.filter(pk=self.run_id, lease_token=self.token)

    def renew(self) -> bool:
        return bool(self.row.update(claimable_at=lease_end()))

    @contextmanager
    def fenced(self) -> Iterator[None]:
        """A transaction that holds the run's row, and that only the lease holder can open."""
        commits = not connection.in_atomic_block
        with transaction.atomic():
            _lock_parent(self.parent_id)
            if not self.renew():
                raise LeaseLost
            yield
            if commits:
                FaultPoint.BEFORE_COMMIT.reach()
        if commits:
            FaultPoint.AFTER_COMMIT.reach()

    def release(self, claimable_at: datetime | None) -> None:
        release(self.row, claimable_at)

    def checkpoint(self) -> None:
        """Stop here if asked to. Called where nothing is half done."""
        if self.stopped.is_set():
            raise Cancelled if self.row.exists() else LeaseLost
        if self.retiring.is_set():
            raise Retiring


def claim(runs: RunQuerySet, owner: str, limit: int) -> list[Lease]:
    """Take up to ``limit`` of the runs that are due. Of two claimants, one gets each."""
    now = timezone.now()
    leases = []
    candidates = runs.filter(claimable_at__lte=now).order_by("claimable_at")[:limit]
    for run_id, token, last_owner, parent_id in candidates.values_list(
        "pk", "lease_token", "lease_owner", "parent_id"
    ):
        won = Run.objects.filter(pk=run_id, lease_token=token, claimable_at__lte=now).update(
            lease_owner=owner,
            lease_token=token + 1,
            claimable_at=lease_end(),
            recoveries=F("recoveries") + int(bool(last_owner)),
        )
        if won:
            FaultPoint.RUN_CLAIMED.reach()
            leases.append(Lease(run_id, token + 1, bool(last_owner), parent_id))
    return leases


def release(runs: RunQuerySet, claimable_at: datetime | None) -> None:
    runs.update(lease_owner="", lease_token=F("lease_token") + 1, claimable_at=claimable_at)


def lock(run: Run) -> None:
    """Hold the run's row until the transaction ends, and read it afresh."""
    _lock_parent(run.parent_id)
    run.refresh_from_db(from_queryset=Run.objects.select_for_update())


def _lock_parent(parent_id: UUID | None) -> None:
    """A child writes to its parent and a parent to its children, so the parent is locked first."""
    if parent_id:
        Run.objects.filter(pk=parent_id).select_for_update().values("pk").get()
