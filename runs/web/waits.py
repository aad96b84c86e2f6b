"""What a run and its children wait for. A parent needs a person whenever a child does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from runs.models import PendingRequest, Run
from runs.models.listing import waiting_on_people
from runs.web.pages.states import State, run_state


def requests_by_run(runs: Iterable[Run]) -> dict[UUID, list[PendingRequest]]:
    """For each run, what it and its children ask of people, oldest first. It is one query."""
    asked = defaultdict(list)
    unfinished = {run.pk for run in runs if not run.ended_at}
    requests = waiting_on_people().filter(Q(run__in=unfinished) | Q(run__parent__in=unfinished))
    for request in requests.select_related("run__taken_over_by").defer(
        "run__pinned_yaml", "run__summary"
    ):
        for run_id in unfinished & {request.run_id, request.run.parent_id}:
            asked[run_id].append(request)
    return asked


def shown_state(run: Run, requests: Sequence[PendingRequest]) -> State:
    """``requests`` are the run's, from ``requests_by_run``."""
    return run_state(requests[0].run if requests and not run.taken_over_at else run)


def state_of(run: Run) -> State:
    """For a page about one run. A list asks ``requests_by_run`` once for all of its rows."""
    return shown_state(run, requests_by_run([run])[run.pk])


def needing_a_person(runs: QuerySet[Run]) -> Q:
    """Which of ``runs``, all of them roots, wait for a person."""
    unfinished = runs.filter(ended_at=None).order_by()
    asking = waiting_on_people().filter(Q(run__in=unfinished) | Q(run__parent__in=unfinished))
    roots = asking.order_by().values_list(Coalesce("run__parent", "run"))
    return Q(pk__in=roots)
