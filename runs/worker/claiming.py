"""Which due runs a worker takes. Recovery is nothing more than claiming one whose lease ran out."""

from collections import Counter
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db.models import Case, Count, F, When, Window
from django.db.models.functions import RowNumber

from projects.base.faults import FaultPoint
from runs.engine import clock
from runs.engine.lease import Lease, writing
from runs.models import Run
from runs.models.run import RunQuerySet

# Other workers want the same runs at the same moment, so a claim names more than it will take.
RIVALS = 4


def claim(runs: RunQuerySet, owner: str, limit: int) -> list[Lease]:
    """Take up to ``limit`` of the runs that are due. Of two claimants, one gets each."""
    now = clock.now()
    if limit <= 0 or not (wanted := _in_fair_order(runs, now, RIVALS * limit)):
        return []
    place = Case(*(When(pk=run_id, then=index) for index, run_id in enumerate(wanted)))
    due = Run.objects.filter(pk__in=wanted, claimable_at__lte=now).order_by(place)
    with writing():
        free = due.select_for_update(skip_locked=True, no_key=True)
        leases = [
            Lease(run_id, token + 1, bool(last_owner), parent_id)
            for run_id, token, last_owner, parent_id in free.values_list(
                "pk", "lease_token", "lease_owner", "parent_id"
            )[:limit]
        ]
        Run.objects.filter(pk__in=[lease.run_id for lease in leases]).update(
            lease_owner=owner,
            lease_token=F("lease_token") + 1,
            claimable_at=clock.after(settings.AGENTWEAVER_LEASE_SECONDS),
            recoveries=F("recoveries") + Case(When(lease_owner="", then=0), default=1),
        )
    if leases:
        FaultPoint.RUN_CLAIMED.reach()
    return leases


def _in_fair_order(runs: RunQuerySet, now: datetime, count: int) -> list[UUID]:
    """Each place goes to the project with the fewest runs at work, and there to the longest due."""
    place = Window(RowNumber(), partition_by="project", order_by="claimable_at")
    due = runs.filter(claimable_at__lte=now).annotate(place=place).filter(place__lte=count)
    if not (rows := list(due.order_by().values_list("pk", "project", "place", "claimable_at"))):
        return []
    held = Run.objects.filter(claimable_at__gt=now).exclude(lease_owner="").order_by()
    at_work = Counter(dict(held.values_list("project").annotate(Count("pk"))))
    rows.sort(key=lambda row: (at_work[row[1]] + row[2], row[3]))
    return [row[0] for row in rows[:count]]
