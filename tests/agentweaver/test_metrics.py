from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from projects.llm.providers.models import ModelCall
from runs.models import Event, JournalEntry, PendingRequest, Run
from runs.ops.health import heartbeat
from runs.ops.retention import SWEEP

pytestmark = [pytest.mark.postgresql, pytest.mark.usefixtures("check_responses")]

AS_PROMETHEUS_ASKS = "application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4"


@pytest.fixture
def scrape(api, site_admin):
    scraper = api(site_admin, read_only=True)

    def figures():
        response = scraper.get("/api/metrics", headers={"Accept": AS_PROMETHEUS_ASKS})
        assert response["Content-Type"].startswith("text/plain; version=0.0.4")
        return {
            " ".join([each.name.removeprefix("agentweaver_"), *each.labels.values()]): each.value
            for family in text_string_to_metric_families(response.text)
            for each in family.samples
        }

    return figures


def add_run(project, claimable_in=None, **fields):
    if claimable_in is not None:
        fields["claimable_at"] = timezone.now() + timedelta(seconds=claimable_in)
    return Run.objects.create(project=project, task="Work", **fields)


def test_only_a_site_admin_may_scrape(
    api, site_admin, project, owner, contributor, viewer, outsider
):
    refused = [*map(api, (owner, contributor, viewer, outsider)), api(site_admin, project=project)]

    assert [each.get("/api/metrics").status_code for each in refused] == [403] * 5
    assert api().get("/api/metrics").status_code == 401
    assert api(site_admin).get("/api/metrics").status_code == 200


def test_an_idle_site_reports_zeros(scrape):
    figures = scrape()

    assert figures.pop("disk_free_bytes") > 0
    assert {"runs failed", "waiting_requests review", "workers runs", "jobs queued"} < set(figures)
    assert set(figures.values()) == {0}


def test_runs_are_counted_by_what_they_wait_for_and_by_who_drives_them(scrape, project):
    add_run(project, -90)
    add_run(project, -5, status="in_progress", lease_owner="dead:1:2")
    add_run(project, 30, status="in_progress", lease_owner="alive:3:4", last_sequence=7)
    add_run(project, 30, status="paused")
    add_run(project, -900, attended_until=timezone.now() + timedelta(minutes=1))
    parked = add_run(project, status="awaiting_review", last_sequence=5)
    step = parked.steps.create(node_id="review", visit=1)
    for key, closed_at in (("earlier", timezone.now()), ("now", None)):
        PendingRequest.objects.create(
            run=parked, step=step, key=key, kind="review", closed_at=closed_at
        )
    SWEEP.queue()
    SWEEP.queue(after=timedelta(hours=1))
    heartbeat.beat("runs")

    figures = {name: value for name, value in scrape().items() if value and "disk" not in name}

    assert 85 < figures.pop("oldest_due_run_seconds") < 600
    assert figures == {
        "runs pending": 2,
        "runs in_progress": 2,
        "runs paused": 1,
        "runs awaiting_review": 1,
        "waiting_requests review": 1,
        "events": 12,
        "workers runs": 1,
        "leases alive:3:4": 1,
        "due_runs": 2,
        "lapsed_leases": 1,
        "queued_tasks jobs": 1,
    }


def test_calls_tokens_and_cost_are_summed_by_model(scrape):
    for model, cost in (("paid", Decimal("0.25")), ("paid", Decimal("0.5")), ('own "7b"', None)):
        ModelCall.objects.create(model=model, input_tokens=100, output_tokens=10, cost=cost)

    figures = scrape()

    assert figures["model_calls_total paid"] == 2
    assert figures["model_input_tokens_total paid"] == 200
    assert figures["model_cost_dollars_total paid"] == 0.75
    assert figures['model_unpriced_calls_total own "7b"'] == 1


def test_a_scrape_reads_neither_events_nor_the_journal(scrape):
    with CaptureQueriesContext(connection) as queries:
        scrape()

    statements = " ".join(each["sql"] for each in queries)
    assert Run._meta.db_table in statements
    assert Event._meta.db_table not in statements
    assert JournalEntry._meta.db_table not in statements
