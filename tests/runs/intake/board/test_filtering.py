import pytest
from django.db import connection

pytestmark = pytest.mark.postgresql


@pytest.fixture
def found(api, viewer, project):
    def titles(**query):
        columns = api(viewer).get(f"/api/projects/{project.pk}/board", query).json()["columns"]
        assert all(each["total_count"] == len(each["cards"]) for each in columns)
        return sorted(card["title"] for each in columns for card in each["cards"])

    return titles


def test_filters_find_tasks_and_runs_in_every_column(
    project, contributor, capture, make_run, found
):
    capture("Idea", description="About the INVOICE")
    capture("Pinned", contributor, workflow="bug-fix", ready=True)
    make_run("Invoice totals", asks="review", workflow_id="bug-fix")
    make_run("Broken", "failed", created_by=contributor)
    merged = make_run("Print an invoice", "merged")
    project.tasks.create(title="Print", state="claimed", run=merged, external_id="PAY-7")
    make_run("Also in colour", "merged", follows=merged, budget_id=merged.budget_id)

    assert found(q="invoice") == ["Idea", "Invoice totals", "Print"]
    assert found(q="pay-7") == found(q="colour") == ["Print"]
    assert found(workflow_id="bug-fix") == ["Invoice totals", "Pinned"]
    assert found(started_by="contributor") == ["Broken", "Pinned"]
    assert found(started_by="contributor", q="invoice") == []


def test_a_filter_reaches_cards_that_are_too_old_to_be_shown(make_run, found):
    for title in ["Oldest", *["Newer"] * 20]:
        make_run(title, "merged")
    assert found(q="oldest") == ["Oldest"]


def test_a_filtered_board_offers_nothing_that_would_act_on_hidden_cards(
    client, owner, project, capture, make_run
):
    capture("Wanted")
    make_run("Wanted", "merged")
    client.force_login(owner)
    whole, filtered = (
        client.get(f"/projects/{project.pk}/board/", {"q": q}).text for q in ("", "want")
    )
    for button in ("Send all to Ready", "Archive all"):
        assert (button in whole, button in filtered) == (True, False)


@pytest.mark.parametrize("query", [{"q": "else"}, {"workflow_id": "w"}, {"started_by": "owner"}])
def test_a_filter_looks_at_each_run_a_fixed_number_of_times(api, owner, project, make_run, query):
    """SQLite has no statistics, and may go through all of a person's runs for each card."""
    if connection.vendor != "sqlite":
        pytest.skip("Counts SQLite's instructions")
    client = api(owner)

    def instructions_with_100_more():
        for _ in range(100):
            make_run(status="merged", workflow_id="w")
        counted = []
        connection.connection.set_progress_handler(lambda: counted.append(1), 100)
        client.get(f"/api/projects/{project.pk}/board", query)
        connection.connection.set_progress_handler(None, 0)
        return len(counted)

    first, second = instructions_with_100_more(), instructions_with_100_more()
    assert first < second < 2.2 * first
