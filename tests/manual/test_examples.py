"""The manual's files and commands, given to the product as a reader would give them."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from itertools import pairwise

import pytest
import yaml

from projects.people.accounts.actions import create_api_token
from projects.settings.parsing import parse
from runs.agents.tools.registry import registry
from runs.coordinator.planning import deliverables
from runs.intake.automation import actions as automation
from runs.models import Run
from tests.manual.pages import examples
from tests.support.model_server import call
from tests.support.runs import one_step, work
from tests.support.workflows import notes
from tests.workflows.sources import MINIMAL, valid


@pytest.mark.parametrize(
    "text",
    [*examples("settings", "yaml"), *examples("budgets", "yaml"), *examples("gates", "yaml")[1:]],
    ids=lambda text: "+".join(yaml.safe_load(text)),
)
def test_settings_are_read_with_no_warning(text):
    settings, warnings = parse(text)
    assert settings != parse("")[0]
    assert warnings == ()


@pytest.mark.parametrize("name", ["guardrails", "skills"])
def test_fields_of_a_workflow_load(name):
    assert valid(MINIMAL + examples(name, "yaml")[0]) != valid(MINIMAL)


@pytest.mark.parametrize("name", ["coding-agents", "pull-requests", "tools"])
def test_nodes_load(name):
    loaded = (yaml.safe_load(textwrap.dedent(each)) for each in examples(name, "yaml"))
    nodes = next(each for each in loaded if isinstance(each, list))
    ids = ["work", *(node["id"] for node in nodes), "done"]
    document = yaml.safe_load(MINIMAL) | {"inputs": [{"key": "folder"}]}
    document["nodes"] += nodes
    document["edges"] = [{"from": a, "to": b} for a, b in pairwise(ids)]
    assert {node.id for node in valid(yaml.safe_dump(document)).nodes} == set(ids)


def test_a_goal_lists_its_deliverables():
    found = deliverables(examples("coordinator", "markdown")[0])
    assert list(found) == ["A how-to guide", "The API reference"]


def test_a_blueprint_makes_a_project(api, owner):
    blueprint = json.loads(examples("blueprints", "json")[0])
    project = api(owner).post("/api/projects", {"name": "Attic", "blueprint": blueprint}).json()
    team = api(owner).get(f"/api/projects/{project['project_id']}/team")
    assert "Archivist" in team.text


def test_a_guardrail_is_stored_as_given(api, owner, project):
    guardrail = json.loads(examples("guardrails", "json")[0])
    answer = api(owner).post(f"/api/projects/{project.pk}/guardrails", guardrail)
    assert answer.json().items() >= guardrail.items()


def test_an_inbox_file_becomes_a_proposal(api, owner, project, checkout):
    checkout.write({".squad/decisions/inbox/use-utc.md": examples("memory", "markdown")[0]})
    api(owner).post(f"/api/projects/{project.pk}/memory/import")
    [entry] = api(owner).get(f"/api/projects/{project.pk}/decisions/inbox").json()["items"]
    assert entry["title"] == "Store times in UTC"
    assert entry["rationale"] == "Daylight saving broke two reports."


def test_an_agent_uses_the_plug_in(start, model, tmp_path, monkeypatch, request):
    (info := tmp_path / "site/my_tools-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: my-tools\n")
    entry = examples("tools", "toml")[0].replace("project.entry-points.", "").replace('"', "")
    (info / "entry_points.txt").write_text(entry)
    (info.parent / "my_tools.py").write_text(examples("tools", "python")[0])
    monkeypatch.syspath_prepend(info.parent)
    registry.cache_clear()
    request.addfinalizer(registry.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("my_tools"))
    model.script(call("count_files", suffix=".md"))

    work(start(one_step()))

    assert model.requests[1].last == "1"


@pytest.fixture
def shell(live_server, transactional_db, owner, project):
    """Runs a page's command against a real server."""
    if not (shutil.which("curl") and shutil.which("openssl")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This needs curl and openssl")
    token = create_api_token(owner, "Manual")

    def run(name, **variables):
        command = examples(name, "sh")[0].replace("http://127.0.0.1:8000", live_server.url)
        command = command.replace("$(agentweaver token)", token)
        command = command.replace("PROJECT_ID", str(project.pk))
        given = {"PATH": os.environ["PATH"], "SERVER": live_server.url, "TOKEN": token, **variables}
        return json.loads(subprocess.check_output(["sh", "-ec", command], env=given))

    return run


@pytest.mark.slow
def test_curl_starts_a_run(shell, start):
    assert Run.objects.get(pk=shell("rest")["run_id"]).task == "Fix the typo in the footer"


@pytest.mark.slow
def test_curl_makes_a_project_from_a_blueprint(shell):
    assert shell("blueprints")["source_blueprint_id"] == "blueprint-software-development"


@pytest.mark.slow
def test_curl_adopts_a_folder(shell, owner, checkout, tmp_path, monkeypatch):
    owner.is_superuser = True
    owner.save()
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(checkout.path, tmp_path / "code/my-app")
    assert shell("projects")["working_directory"] == str(tmp_path / "code/my-app")


@pytest.mark.slow
def test_curl_fires_a_webhook(shell, api, owner, project, checkout, live_server):
    checkout.write({".agentweaver/workflows/notes.yaml": notes("notes")})
    automation.activate(owner, project)
    hook = api(owner).post(f"/api/projects/{project.pk}/workflows/notes/webhook").json()
    url = hook["url"].replace("http://testserver", live_server.url)

    assert shell("automation", URL=url, SECRET=hook["secret"])["fired_workflow_ids"] == ["notes"]
    assert "Disk 95% full on db1" in project.tasks.get().description
