from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.urls import reverse
from playwright.sync_api import expect

from projects.models import Project
from projects.squads.definitions import roster_of
from runs.models import Run
from tests.support.jobs import deliver_jobs
from tests.support.model_server import call
from workflows.blueprints.catalog import list_blueprints

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "roles", "default"),
    [
        ("Software Development", 7, "software-delivery"),
        ("Content Authoring", 3, "content-authoring"),
        ("Product Management", 6, "pm-discovery"),
        ("Product & Software Delivery", 12, "pm-discovery"),
        ("AI Agent Engineering", 7, "agent-evaluation"),
    ],
)
def test_each_built_in_blueprint_makes_a_project(sign_in, owner, name, roles, default):
    page = sign_in(owner, reverse("projects:new"))

    page.get_by_label("A blank repository").check()
    page.get_by_label("Name", exact=True).fill("Shop")
    page.get_by_role("radio", name=name).check()
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("link", name="Workflows", exact=True).click()

    row = page.locator(f"[data-workflow={default}]")
    expect(row.get_by_text("Default", exact=True)).to_be_visible()
    expect(row).not_to_contain_text("The squad lacks")
    assert len(roster_of(Project.objects.get())) == roles


def test_a_generated_draft_is_edited_saved_and_applied(sign_in, owner, project, model):
    draft = {"name": "Blog", "description": "", "roster": ["writer"], "workflows": ["default"]}
    model.script(call("submit", **draft, sandbox_profile="restricted"))
    page = sign_in(owner, reverse("blueprints:catalog"))

    page.get_by_role("link", name="Generate").click()
    page.get_by_label("What will the team work on?").fill("A blog about bread.")
    page.get_by_role("button", name="Generate draft").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("Queued")).to_be_visible()
    with ThreadPoolExecutor() as worker:  # Playwright's event loop occupies this thread.
        worker.submit(lambda: (deliver_jobs(), connection.close())).result()
    page.get_by_text("Add a bespoke role").click()
    for label, text in {"Id": "baker", "Title": "Baker", "Charter": "Test each recipe."}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Save blueprint").click()
    page.get_by_role("button", name="Review changes").click()
    page.get_by_role("button", name="Apply blueprint").click()

    expect(page.get_by_text("Applied Blog.")).to_be_visible()
    assert [role.id for role in roster_of(project)] == ["writer", "baker"]


def test_a_button_works_as_soon_as_it_shows_however_slow_the_scripts(sign_in, owner, model):
    page = sign_in(owner, reverse("blueprints:generate"))
    page.get_by_label("What will the team work on?").fill("A blog about bread.")
    page.route("**/*htmx*.js", lambda route: (page.wait_for_timeout(1000), route.continue_()))

    page.get_by_role("button", name="Generate draft").click()
    page.get_by_role("button", name="Cancel").click()

    expect(page.get_by_role("button", name="Try again")).to_be_visible()


def test_a_workflow_is_duplicated_run_saved_in_a_blueprint_and_deleted(
    sign_in, page, owner, project, start
):
    # The run page opens a WebSocket, which this server cannot answer.
    page.route_web_socket("**/live/**", lambda socket: None)
    sign_in(owner, reverse("workflows:list", args=[project.pk]))
    page.on("dialog", lambda dialog: dialog.accept())
    library = page.url

    page.get_by_role("button", name="More for Bug Fix").click()
    page.get_by_role("link", name="Duplicate").click()
    page.get_by_label("Name").fill("Hotfix")
    page.get_by_role("button", name="Duplicate").click()
    page.wait_for_url("**/drafts/**")
    page.goto(library)
    page.get_by_role("link", name="Hotfix").click()
    page.locator("[data-node=triage]").click()
    expect(page.locator(".workflow-step:target")).to_contain_text("triage")
    page.get_by_role("link", name="Run", exact=True).click()
    page.get_by_label("Task").fill("Fix the total")
    page.get_by_role("button", name="Run", exact=True).click()
    page.wait_for_url("**/runs/**")
    assert Run.objects.get().workflow_name == "Hotfix"

    page.goto(library)
    page.get_by_role("button", name="More for Hotfix").click()
    page.get_by_role("button", name="Set as default").click()
    page.get_by_role("link", name="Save as Blueprint").click()
    page.get_by_role("button", name="Save blueprint").click()
    expect(page.get_by_text("private until you share it")).to_be_visible()
    assert list_blueprints(owner)[-1].definition.workflow_ids[0] == "bug-fix-copy"

    page.goto(library)
    page.get_by_role("link", name="Hotfix").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No workflows of its own yet.")).to_be_visible()
