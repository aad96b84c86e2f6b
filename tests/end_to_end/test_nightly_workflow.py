"""A real server on a real clock. The schedule's night lasts a minute."""

import pytest
from playwright.sync_api import expect

from tests.runs.coordinator.children.test_for_each import Students
from tests.support.repositories import Checkout
from tests.support.server import PATIENCE_SECONDS
from tests.workflows.editor.test_in_a_browser import (
    card,
    click,
    drag,
    middle,
    on_edge,
    press,
    settle,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("migrated")]

PATIENCE = (PATIENCE_SECONDS + 70) * 1000


def sign_in_and_adopt(page, server, checkout):
    page.goto(server.link)
    for label in ("New password", "Repeat it"):
        page.get_by_label(label).fill("battery staple")
    page.get_by_role("button", name="Save and sign in").click()
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Folder", exact=True).fill(str(checkout.path))
    page.get_by_role("button", name="Create project").click()


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    press(page, "Tab")
    expect(page.locator("#editor-status")).to_have_text("Unsaved draft")


def draw_and_schedule(page):
    page.get_by_role("link", name="Workflows", exact=True).click()
    click(page, "New workflow")
    fill(page, "Name", "Watch")
    click(page, "Add schedule trigger")
    page.get_by_label("Interval").select_option("cron")
    fill(page, "Cron expression", "* * * * *")

    for_each = page.locator(".editor-palette [data-preset=for_each]")
    for_each.scroll_into_view_if_needed()
    drag(page, middle(for_each), on_edge(page, "work", "done"))
    fill(page, "For each", "django\ncelery")
    card(page, "work").click()
    settle(page)
    press(page, "Delete")
    expect(card(page, "work")).to_have_count(0)
    click(page, "Save")
    click(page, "Save file")
    expect(page.locator("#editor-status")).to_have_text("Saved")


def test_a_drawn_for_each_lands_on_three_firings_with_only_its_reviews_asked(
    installation, model, page, tmp_path
):
    checkout = Checkout.create(tmp_path / "watch", {"README.md": "# Watch\n"})
    model.respond_with(students := Students())
    students.content = "Night 1"
    server = installation.serve()
    sign_in_and_adopt(page, server, checkout)
    draw_and_schedule(page)
    [project] = server.api("projects")["items"]
    home = f"projects/{project['project_id']}"
    page.goto(f"{server.url}/{home}/settings/unattended/")
    page.get_by_role("button", name="Activate").click()

    for night in (1, 2, 3):
        page.goto(f"{server.url}/{home}/board/")
        waiting = page.locator(".board-card", has_text="Needs review")
        waiting.locator(".board-card-title").click(timeout=PATIENCE)
        expect(page.locator("#changes")).to_contain_text(f"Night {night}")
        students.content = f"Night {night + 1}"
        page.get_by_role("button", name="Approve", exact=True).click()
        expect(page.locator("#run-status")).to_have_text("Merged", timeout=PATIENCE)
        assert [checkout.read(f"reports/{name}.md") for name in ("django", "celery")] == [
            f"Night {night}"
        ] * 2

    runs = server.api(f"{home}/runs")["items"]
    assert [run["status"] for run in runs[-3:]] == ["merged"] * 3
    assert checkout.git("rev-list", "--count", "trunk") == "4"
    assert not any("submit_plan" in request.tools for request in model.requests)
    assert "Traceback" not in server.output
