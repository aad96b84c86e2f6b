import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from projects.actions import create_project
from projects.people.accounts.models import User
from runs.intake.search import pages
from runs.intake.search.finding import MAX_PER_GROUP, Search
from tests.support.page_checks import faults_of

WORKFLOW = """\
id: invoice-check
name: Invoice check
start: work
nodes:
  - {id: work, type: prompt, label: Work, prompt: Check it.}
  - {id: done, type: terminal, label: Done}
edges:
  - {from: work, to: done}
"""


@pytest.fixture
def invoices(project, checkout, make_run):
    folder = checkout.path / ".agentweaver/workflows"
    folder.mkdir(parents=True)
    (folder / "invoice-check.yaml").write_text(WORKFLOW)
    project.tasks.create(title="Translate invoices")
    run = make_run("Round <b>invoice</b> totals", asks="workflow_child_work")
    make_run("Invoice part", parent=run, asks="question")
    return run


def labels(user, query, project=None):
    groups = Search(user, query, str(project.pk) if project else "").groups()
    return {name: [each.label for each in results] for name, results in groups.items()}


@pytest.mark.postgresql
def test_members_find_runs_tasks_and_workflows_from_anywhere(invoices, project, viewer):
    expected = {
        "Tasks": ["Translate invoices"],
        "Runs": ["Round <b>invoice</b> totals"],
        "Workflows": ["Invoice check"],
    }
    own = create_project(viewer, name="Own", origin="blank")
    assert [labels(viewer, "INVOICE", at) for at in (project, own, None)] == [expected] * 3
    assert Search(viewer, "round", "").groups()["Runs"][0].state.word == "Needs an answer"


@pytest.mark.parametrize("query", ["", "invoice", "notes", "notes board", "settings"])
def test_an_outsider_finds_nothing_of_the_project(client, invoices, project, outsider, query):
    client.force_login(outsider)
    html = client.get("/search/", {"q": query, "project": project.pk}).text
    assert not re.search(f"(?i)invoice|notes|{project.pk}|settings", html)


def test_each_person_is_offered_only_what_they_may_open(
    client, project, owner, contributor, viewer, site_admin
):
    known = [each for group in vars(pages).values() if isinstance(group, tuple) for each in group]
    offered = {}
    for user in (viewer, contributor, owner, site_admin):
        client.force_login(user)
        results = [Search(user, page.label, str(project.pk)).groups() for page in known]
        offered[user] = {
            each.url for groups in results for group in groups.values() for each in group
        }
        assert {client.get(url.partition("#")[0]).status_code for url in offered[user]} == {200}
    assert offered[viewer] < offered[contributor] < offered[owner] < offered[site_admin]


def test_the_palette_knows_every_link_of_the_sidebar_and_the_settings(client, project, site_admin):
    known = (*pages.PROJECT_PAGES, *pages.SITE_PAGES, *pages.SITE_ADMIN_PAGES)
    found = [Search(site_admin, page.label, str(project.pk)).groups()["Pages"] for page in known]
    client.force_login(site_admin)
    html = "".join(
        client.get(path).text
        for path in (f"/projects/{project.pk}/settings/", "/models/", "/tokens/")
    )

    linked = re.findall(r'href="([^"]+)"', "".join(re.findall(r"<nav .*?</nav>", html, re.DOTALL)))

    assert len(set(linked)) > 30
    assert set(map(unescape, linked)) <= {each.url for results in found for each in results}


def test_a_projects_name_narrows_a_search_for_a_page(project, owner):
    billing = create_project(owner, name="Billing", origin="blank")
    (board,) = Search(owner, "billing board", str(project.pk)).groups()["Pages"]
    assert board.url == f"/projects/{billing.pk}/board/"
    assert labels(owner, "billing", project) == {"Projects": ["Billing"]}


def test_a_started_task_is_found_by_its_external_id(project, owner, make_run):
    run = make_run()
    project.tasks.create(title="Print", state="claimed", run=run, external_id="PAY-7")
    assert [each.url for each in Search(owner, "pay-7", "").groups()["Tasks"]] == [
        run.get_absolute_url()
    ]
    assert labels(owner, "print") == {"Pages": ["Blueprints"]}


def test_many_runs_cost_no_more_queries_and_lead_to_the_list(project, owner, make_run):
    def search_with(more):
        for _ in range(more):
            make_run("Fix a & b", asks="review")
        with CaptureQueriesContext(connection) as queries:
            return Search(owner, "a & b", str(project.pk)).groups()["Runs"], len(queries)

    (_, few), (runs, many) = search_with(1), search_with(MAX_PER_GROUP + 3)
    assert many <= few
    assert [each.url for each in runs[MAX_PER_GROUP:]] == [
        f"{project.get_absolute_url()}?q=a+%26+b"
    ]


@pytest.mark.parametrize(("query", "status"), [("x" * 201, 400), ("\0", 400), ("%_\\[(é", 200)])
def test_odd_words_are_text_or_are_refused(client, project, owner, query, status):
    client.force_login(owner)
    assert client.get("/search/", {"q": query, "project": "nonsense"}).status_code == status


@pytest.mark.slow
class TestInABrowser:
    def test_the_keyboard_does_everything(self, sign_in, page, project, owner, invoices):
        page.set_viewport_size({"width": 1280, "height": 800})
        sign_in(owner, f"/projects/{project.pk}/settings/")
        box, name = page.get_by_role("combobox", name="Jump to"), page.get_by_label("Name")
        name.focus()
        page.keyboard.press("Control+k")
        page.keyboard.type("invoice")
        expect(page.get_by_role("dialog").get_by_role("status")).to_have_text("3 results")
        page.keyboard.press("ArrowUp")
        page.keyboard.press("ArrowUp")
        chosen = page.get_by_role("option", selected=True).filter(has_text="invoice")
        expect(chosen).to_contain_text("Round <b>invoice</b> totals")
        expect(box).to_have_attribute("aria-activedescendant", chosen.get_attribute("id"))
        page.keyboard.press("Escape")
        expect(name).to_be_focused()

        page.keyboard.press("Control+k")
        page.keyboard.type("start a run\n")  # Enter comes before the results.
        expect(page.locator("#id_task")).to_be_focused()
        page.keyboard.press("Control+k")
        page.keyboard.type("new task\n")
        expect(page.get_by_label("Title")).to_be_focused()

    def test_a_phone_has_a_button(self, sign_in, page, owner, invoices):
        page.set_viewport_size({"width": 390, "height": 844})
        sign_in(owner)
        page.get_by_role("button", name="Jump to").click()
        page.keyboard.type("translate")
        page.get_by_role("option", name="Translate invoices").click()
        expect(page.get_by_label("Title")).to_have_value("Translate invoices")

    def test_it_passes_axe_with_results_and_without(self, sign_in, project, owner, invoices):
        page = sign_in(owner, project.get_absolute_url())
        page.keyboard.press("Control+k")
        expect(page.get_by_role("option", name="Start a run")).to_be_visible()
        assert faults_of(page) == []
        page.keyboard.type("zzz")
        expect(page.get_by_text("Nothing matches")).to_be_visible()
        assert faults_of(page) == []

    def test_it_says_when_the_sign_in_has_lapsed(self, sign_in, owner):
        page = sign_in(owner)
        User.objects.update(is_active=False)
        page.keyboard.press("Control+k")
        expect(page.get_by_text("You are signed out")).to_be_visible()
