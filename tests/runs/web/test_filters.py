import re
from html import unescape

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from runs.web.filters import RunState
from runs.web.pages import listing

pytestmark = pytest.mark.postgresql


@pytest.fixture
def runs(make_run, contributor):
    parent = make_run("Parent", asks="workflow_child_work")
    make_run("Child", parent=parent, asks="question")
    return [
        make_run("Round the totals\n\nOn every INVOICE, by 100%.", "merged", workflow_id="bug-fix"),
        make_run("Übersetze die Rechnung (neu)", "failed", created_by=contributor),
        make_run("Endless", "max_turns", workflow_id="bug-fix", created_by=contributor),
        make_run("Queued", asks="merge_queued", wake_at=timezone.now()),
        make_run("Review an invoice", asks="review"),
        *(make_run(status.title(), status) for status in ("completed", "declined", "cancelled")),
    ]


@pytest.fixture
def listed(client, owner, project):
    def titles(**query):
        client.force_login(owner)
        html = client.get(project.get_absolute_url(), query).text
        return sorted(map(unescape, re.findall(r'class="run-row-title"[^>]*>([^<]*)', html)))

    return titles


CASES = [
    ({"q": "invoice"}, ["Review an invoice", "Round the totals"]),
    ({"q": "  invoice   ROUND "}, ["Round the totals"]),
    ({"q": "übersetze"}, ["Übersetze die Rechnung (neu)"]),
    ({"q": "ü("}, []),
    ({"q": "%"}, ["Round the totals"]),
    ({"q": "Child"}, []),
    ({"state": "waiting"}, ["Parent", "Review an invoice"]),
    ({"state": "active"}, ["Queued"]),
    ({"state": "failed"}, ["Endless", "Übersetze die Rechnung (neu)"]),
    ({"workflow_id": "bug-fix"}, ["Endless", "Round the totals"]),
    ({"workflow_id": "bug-fix", "started_by": "contributor", "q": ""}, ["Endless"]),
    ({"started_by": "nobody"}, []),
]


def test_the_list_shows_what_the_address_asks_for(runs, listed):
    assert [(query, listed(**query)) for query, _ in CASES] == CASES


def test_rest_takes_the_same_filters(runs, api, viewer, outsider, project):
    url, client = f"/api/projects/{project.pk}/runs", api(viewer)
    for query, titles in CASES:
        found = client.get(url, query).json()["items"]
        assert sorted(each["task"].partition("\n")[0] for each in found) == titles
    refused = client.get(url, {"state": "asleep"})
    assert (refused.status_code, "state" in refused.text) == (400, True)
    assert api(outsider).get(url, {"q": "invoice"}).status_code == 404


def test_every_run_is_in_exactly_one_state(runs, listed):
    assert sorted(title for state in RunState for title in listed(state=state.value)) == listed()


def test_a_run_is_found_by_the_start_of_its_id(runs, listed):
    for length in (8, 13, 36):
        assert listed(q=str(runs[2].pk)[:length]) == ["Endless"]


@pytest.mark.parametrize("query", [{"state": "asleep"}, {"q": "x" * 201}, {"started_by": "\0"}])
def test_a_bad_filter_is_refused(client, owner, project, query):
    client.force_login(owner)
    assert client.get(project.get_absolute_url(), query).status_code == 400


def test_the_controls_offer_members_and_what_the_address_names(
    client, viewer, outsider, site_admin, project, make_run
):
    def offered():
        html = client.get(project.get_absolute_url(), {"workflow_id": "<gone>"}).text
        assert '<option value="&lt;gone&gt;" selected>' in html
        return re.findall(
            r'value="(\w+)"', html.partition('name="started_by"')[2].partition("</select")[0]
        )

    client.force_login(viewer)
    assert offered() == ["owner", "viewer"]
    make_run(created_by=site_admin)
    assert offered() == ["admin", "owner", "viewer"]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_filters_outlast_a_refresh_a_reload_and_paging(
    sign_in, page, owner, project, runs, make_run, width, monkeypatch
):
    monkeypatch.setattr(listing, "RUNS_PER_PAGE", 2)
    page.set_viewport_size({"width": width, "height": 800})
    sign_in(owner, project.get_absolute_url() + "?page=3")
    titles, search = page.locator(".run-row-title"), page.get_by_role("searchbox")

    search.press_sequentially("invo")
    expect(titles).to_have_text(["Review an invoice", "Round the totals"])
    make_run("Send the invoice")
    expect(titles).to_have_text(["Review an invoice", "Send the invoice"])
    page.keyboard.type("ice")
    expect(page).to_have_url(re.compile(r"/\?q=invoice$"))
    page.locator("a[href*='q=invoice']", has_text="Next").click()
    expect(titles).to_have_text(["Round the totals"])

    page.get_by_label("State").select_option("Active")
    expect(titles).to_have_text(["Send the invoice"])
    page.reload()
    expect(titles).to_have_text(["Send the invoice"])
    expect(search).to_have_value("invoice")
    page.get_by_role("button", name="Clear").click()
    expect(titles).to_have_text(["Review an invoice", "Parent"])
    expect(search).to_be_focused()
