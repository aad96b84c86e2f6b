from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from playwright.sync_api import expect

from projects.jobs.worker import carry_out
from projects.squads import actions
from tests.support.model_server import call

pytestmark = pytest.mark.slow


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_an_owner_edits_the_team_in_the_drawer(sign_in, owner, project, team, checkout, lineup):
    page = sign_in(owner, f"/projects/{project.pk}/team/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Vega").click()
    press(page, "Capabilities", "tab")
    page.get_by_text("write_file", exact=True).wait_for()
    press(page, "Charter", "tab")
    page.get_by_label("Charter", exact=True).fill("<b>Mine</b>\nand more")
    actions.edit_charter(owner, team["Vega"], "Theirs.")
    press(page, "Save charter")
    expect(page.locator("#charter ins")).to_have_text("Theirs.")
    expect(page.get_by_label("Charter", exact=True)).to_have_value("<b>Mine</b>\nand more")
    press(page, "Save charter")
    expect(page.get_by_text("Saved the charter of Vega.")).to_be_visible()
    assert checkout.read(".squad/agents/vega/charter.md") == "<b>Mine</b>\nand more\n"

    page.get_by_role("link", name="Mira").click()
    page.get_by_label("New role").select_option("editor")
    press(page, "Re-role")
    page.get_by_role("link", name="Mira").click()
    press(page, "Make lead")
    page.get_by_role("link", name="Rigel").click()
    press(page, "Retire")
    press(page, "Add member", "link")
    page.get_by_label("Role", exact=True).select_option("")
    page.get_by_label("Title").fill("Data Engineer")
    page.get_by_label("Charter").fill("Keep the pipelines honest.")
    press(page, "Add member")
    page.get_by_role("link", name="Retired 1").click()
    expect(page.locator(".member strong")).to_have_text(["Rigel"])
    assert (lineup()[0], lineup()[-1]) == (("Mira", "editor"), ("Sirius", "data-engineer"))


def test_the_wizard_casts_from_a_goal(sign_in, owner, project, team, model, lineup):
    roles = [{"id": "writer"}, {"id": "editor"}]
    model.script(call("submit", rationale="Prose needs both.", roles=roles))
    page = sign_in(owner, f"/projects/{project.pk}/team/cast/")
    page.get_by_label("From a goal").check()
    page.get_by_label("What is the project").fill("A field guide to moths")
    page.get_by_label("Names from").select_option("shakespeare")
    press(page, "Propose a team")
    expect(page.get_by_text("Waiting for a worker.")).to_be_visible()
    with ThreadPoolExecutor(1) as worker:  # Playwright's event loop has this thread.
        worker.submit(carry_out, project.jobs.get().pk)
        worker.submit(connections.close_all)

    page.get_by_label("Add a role").select_option("lead-researcher")
    press(page, "Update the proposal")
    expect(page.locator(".seat strong")).to_have_text(["Prospero", "Viola", "Horatio"])
    page.locator("summary", has_text="Viola").click()
    page.get_by_label("Leave out").nth(1).check()
    press(page, "Replace the team")
    expect(page.get_by_text("The team is cast.")).to_be_visible()
    assert lineup() == [("Prospero", "writer"), ("Horatio", "lead-researcher")]


def test_a_missing_role_is_added_without_losing_the_task(sign_in, owner, project, team, model):
    actions.retire_member(owner, team["Altair"])
    page = sign_in(owner, project.get_absolute_url())
    page.route_web_socket("**/live/**", lambda socket: None)
    page.get_by_label("Task").fill("Fix the login loop")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Workflow", exact=True).select_option("bug-fix")
    press(page, "Start run")
    expect(page.get_by_label("Task")).to_have_value("Fix the login loop")
    expect(page.get_by_label("Workflow", exact=True)).to_have_value("bug-fix")
    press(page, "Add this role and start")
    expect(page.get_by_text("Sirius has joined as QA Engineer.")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Fix the login loop")
