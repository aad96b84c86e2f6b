import re

import pytest
from django.urls import reverse

from projects.models import Project
from projects.settings import actions as policies
from projects.settings.reading import read_settings, review_policy
from projects.squads import actions as squads
from projects.squads.definitions import RoleDefinition, roster_of
from tests.support.workflows import NOTES, notes
from tests.workflows.sources import valid
from workflows.blueprints import exchange
from workflows.blueprints.actions import create_blueprint
from workflows.library import actions as workflows
from workflows.library.entries import find_workflow, is_allowed, list_workflows


def create(client, **body):
    response = client.post("/api/projects", {"name": "New", **body})
    assert response.status_code == 201, response.json()
    return Project.objects.get(pk=response.json()["project_id"])


def way_of_working(project):
    return {
        "roster": roster_of(project),
        "default": find_workflow(project).id,
        "workflows": {e.id: (e.text, is_allowed(project, e.id)) for e in list_workflows(project)},
        "review": review_policy(project),
        "sandbox": read_settings(project).sandbox,
    }


def test_a_built_in_blueprint_sets_squad_workflows_and_sandbox(api, owner):
    body = {"name": "Blog", "blueprint_id": "blueprint-content-authoring"}

    created = api(owner).post("/api/projects", body).json()

    project = Project.objects.get()
    assert created["source_blueprint_id"] == "blueprint-content-authoring"
    assert created["allowed_workflow_ids"] == [project.default_workflow_id] == ["content-authoring"]
    assert {role.id for role in roster_of(project)} == {"writer", "lead-researcher", "editor"}
    assert read_settings(project).sandbox.require_approval_for_all_shell
    assert not (project.path / ".agentweaver/workflows").exists()


@pytest.mark.parametrize("first", [{}, {"blueprint_id": "blueprint-product-management"}])
def test_a_saved_blueprint_recreates_an_equal_project(api, owner, first):
    client = api(owner)
    project = create(client, **first)
    squads.add_member(owner, project, RoleDefinition("poet", "Poet", "Rhymes.", "Rhyme.", "deep"))
    second_writer = squads.add_member(owner, project, RoleDefinition.from_catalog("docs-writer"))
    squads.edit_charter(owner, second_writer, "Write only in French.")
    workflows.save_workflow(owner, project, "notes", notes(node="role: poet"))
    workflows.save_workflow(owner, project, "default", notes("default"))
    policies.save_review_policy(owner, project, ["rai", "rubberduck"])
    policies.save_sandbox_policy(owner, project, destructive_command_patterns=["terraform"])

    saved = client.post(f"/api/projects/{project.pk}/save-as-blueprint", {"name": "Ours"}).json()

    assert way_of_working(create(client, blueprint_id=saved["id"])) == way_of_working(project)
    assert way_of_working(create(client, blueprint=saved)) == way_of_working(project)


def test_saving_strips_names_from_charters_and_workflows(api, owner, project, folder):
    neo = squads.add_member(owner, project, RoleDefinition.from_catalog("editor"), name="Neo")
    squads.edit_charter(owner, neo, "You are Neo.")
    (folder / "notes.yaml").write_text(notes(node="agent: neo  # Ours\n    role: writer"))

    saved = api(owner).post(f"/api/projects/{project.pk}/save-as-blueprint", {"name": "Ours"})

    assert "neo" not in saved.text.lower()
    expected = notes(node="agent: editor  # Ours\n    role: editor")
    assert saved.json()["generated_workflow_yaml"] == expected


@pytest.mark.parametrize(
    ("title", "comment"), [("Poet", "# Ask Poet."), ("Poet: odes #1", "")], ids=["plain", "syntax"]
)
def test_saving_strips_names_from_prompts_and_comments(api, owner, project, folder, title, comment):
    squads.add_member(owner, project, RoleDefinition("poet", title, charter="Rhyme."), name="Neo")
    prompt = "Show Neo the Neo-Gothic notes in Neo.md.  # Ask Neo."
    (folder / "notes.yaml").write_text(NOTES.replace("Write the notes.", prompt))

    saved = api(owner).post(f"/api/projects/{project.pk}/save-as-blueprint", {"name": "Ours"})

    text = saved.json()["generated_workflow_yaml"]
    assert valid(text).nodes[0].prompt == f"Show {title} the Neo-Gothic notes in Neo.md."
    assert "Ask Neo" not in text
    assert comment in text


def test_an_adopted_repository_keeps_its_own_files_and_stricter_policy(
    api, site_admin, checkout, folder, document
):
    (folder / "mine.yml").write_text(NOTES)
    checkout.write({".agentweaver/settings.yml": "# Ours\nsandbox:\n  shell_enabled: false\n"})
    body = {"origin": "local", "working_directory": str(checkout.path), "blueprint": document}

    created = api(site_admin).post("/api/projects", body).json()

    assert created["kept_workflow_files"] == [".agentweaver/workflows/mine.yml"]
    assert [path.read_text() for path in folder.iterdir()] == [NOTES]
    sandbox = read_settings(Project.objects.get()).sandbox
    assert (sandbox.shell_enabled, sandbox.require_approval_for_all_shell) == (False, True)


def test_a_blueprint_that_fails_halfway_leaves_nothing(api, site_admin, checkout, folder, document):
    (folder / "broken.yaml").write_text("id: bug-fix\n")
    document["workflows"] = ["bug-fix", "notes"]
    body = {"origin": "local", "working_directory": str(checkout.path), "blueprint": document}

    assert api(site_admin).post("/api/projects", body).json()["error"] == "workflow_invalid"

    assert not Project.objects.exists()
    assert [path.name for path in folder.parent.rglob("*.y*ml")] == ["broken.yaml"]


def test_a_blueprints_allowed_hosts_must_be_accepted(api, owner, document):
    document |= {"sandbox": {"allowed_hosts": ["API.example.test"]}}

    refused = api(owner).post("/api/projects", {"name": "New", "blueprint": document})

    assert refused.json()["loosens"] == {"allowed_hosts": "Commands may reach api.example.test."}
    project = create(api(owner), blueprint=document, accept_loosening=["allowed_hosts"])
    assert read_settings(project).sandbox.allowed_hosts == ("api.example.test",)


def test_each_loosening_must_be_accepted_before_a_project_is_made(api, owner, document):
    document |= {"sandbox": {"network_enabled": True}, "review_gates": []}
    body = {"name": "New", "blueprint": document, "accept_loosening": ["rai"]}

    refused = api(owner).post("/api/projects", body)

    assert (refused.status_code, set(refused.json()["loosens"])) == (
        409,
        {"network_enabled", "rai"},
    )
    assert not Project.objects.exists()
    project = create(api(owner), blueprint=document, accept_loosening=["rai", "network_enabled"])
    assert read_settings(project).sandbox.network_enabled
    assert review_policy(project).gates == ()


def test_applying_is_for_owners_and_is_judged_against_the_policy_in_force(
    api, project, owner, contributor, outsider
):
    policies.save_sandbox_policy(owner, project, require_approval_for_all_shell=True)
    url = f"/api/projects/{project.pk}/apply-blueprint"
    body = {"blueprint_id": "blueprint-software-development"}

    statuses = [api(user).post(url, body).status_code for user in (outsider, contributor, owner)]

    assert statuses == [404, 403, 409]
    assert roster_of(project) == []
    api(owner).post(url, {**body, "accept_loosening": ["require_approval_for_all_shell"]})
    project.refresh_from_db()
    assert (project.default_workflow_id, len(roster_of(project))) == ("software-delivery", 7)
    assert not read_settings(project).sandbox.require_approval_for_all_shell


def test_saving_needs_a_contributor(api, project, outsider, viewer, contributor):
    squads.cast_starter_squad(project)
    url = f"/api/projects/{project.pk}/save-as-blueprint"

    answers = [api(user).post(url, {"name": "A"}) for user in (outsider, viewer, contributor)]

    assert [answer.status_code for answer in answers] == [404, 403, 201]


def test_the_owner_is_shown_the_triggers_that_applying_adds(client, owner, project, document):
    text = notes(root="trigger: {type: schedule, interval: daily, time_of_day: '02:00'}\n")
    definition = exchange.read(document | {"generated_workflow_yaml": text}).definition
    url = reverse("blueprints:apply", args=[project.pk, create_blueprint(owner, definition).id])
    client.force_login(owner)

    assert re.search(r"start by themselves.*Notes: .*02:00", client.get(url).text, re.DOTALL)

    workflows.save_workflow(owner, project, "notes", NOTES, expected_digest=workflows.NO_FILE)
    assert "start by themselves" not in client.get(url).text
