"""Making runs due again once the budget that they wait for has room.

A raise and a pause can be under way at once, and neither sees what the other has not committed.
So each looks after its own commit, and the later of the two finds the run.
"""

from django.db import transaction
from django.db.models import QuerySet

from runs.engine import clock
from runs.models import PendingRequest, Run

_KIND = PendingRequest.Kind.BUDGET_EXCEEDED


@transaction.atomic
def free_budget_waits(requests: QuerySet[PendingRequest]) -> bool:
    """Whether any of these requests' runs became due."""
    waits = requests.filter(kind=_KIND, closed_at=None).select_related("run__project")
    freed = [wait.run_id for wait in waits if not wait.allowance().is_spent]
    # Whoever holds a parked run's row is already answering or cancelling it.
    parked = Run.objects.unfinished().filter(pk__in=freed, lease_owner="", status_reason=_KIND)
    unheld = list(
        parked.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)
    )
    return bool(Run.objects.filter(pk__in=unheld).update(claimable_at=clock.now()))
