import threading
from itertools import count

import pytest
from django.utils import timezone

from projects.llm.budgets.actions import save_site_budget
from projects.llm.providers.models import ModelCall
from runs.actions import carry_on
from runs.worker.driver import Driver
from tests.support.coordination import part
from tests.support.runs import configure, work_until, write

pytestmark = [pytest.mark.postgresql, pytest.mark.slow, pytest.mark.django_db(transaction=True)]

CHILDREN, CALL, LIMIT = 10, 120, 3000


@pytest.mark.parametrize("scope", ["run", "project_day", "site_day"])
def test_ten_children_overshoot_by_at_most_one_call_each(
    coordinate, team, model, checkout, site_admin, scope
):
    if scope == "site_day":
        save_site_budget(site_admin, tokens_per_day=LIMIT)
    else:
        configure(
            checkout, budget={"tokens_per_run" if scope == "run" else "tokens_per_day": LIMIT}
        )
    team.parts = [part(f"p{n}") for n in range(CHILDREN)]
    numbers, all_in_flight = count(), threading.Barrier(CHILDREN, timeout=60)

    def never_done(request):
        if "write_file" not in request.tools:
            return team(request)
        if (number := next(numbers)) < CHILDREN:
            all_in_flight.wait()
        return write(f"{number}.txt", "x")

    model.respond_with(never_done)
    run, driver = coordinate(), Driver()
    paused = run.children.filter(status="paused", status_reason="budget_exceeded")

    def all_wait():
        asleep = paused.filter(lease_owner="").exclude(claimable_at__lte=timezone.now())
        return asleep.count() == CHILDREN

    work_until(all_wait, driver, timeout=120)

    calls = list(ModelCall.objects.order_by("pk").values_list("run_id", flat=True))
    late = calls[LIMIT // CALL :]
    assert len(calls) == len(model.requests) >= LIMIT // CALL
    assert len(late) == len(set(late)) < CHILDREN
    assert {child.pending_request().details["scope"] for child in paused} == {scope}

    child = paused.first()
    carry_on(site_admin, child, child.pending_request().pk)
    work_until(all_wait, driver, timeout=120)

    assert LIMIT <= (len(model.requests) - len(calls)) * CALL < LIMIT + CHILDREN * CALL
    assert run.children.filter(events__type="run.resumed").distinct().count() == CHILDREN
    driver.retire()
