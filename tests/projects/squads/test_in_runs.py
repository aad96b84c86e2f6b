"""What the team's settings do to the requests that a run really makes."""

import re

import pytest

from projects.refusals import Refusal
from projects.squads import actions
from projects.squads.definitions import RoleDefinition
from projects.squads.files import team_files
from runs.actions import start_orchestration, start_run
from runs.agents.capabilities import capabilities_of
from tests.support.runs import review, work, write

pytestmark = pytest.mark.whole_runs

ONE_STEP = """
id: one
name: One
start: step
nodes: [{id: step, type: prompt, role: lead-architect}, {id: done, type: terminal}]
edges: [{from: step, to: done}]
"""
LEVELS = ["run", "project", "member", "tier"]


@pytest.mark.parametrize("winner", [*LEVELS, "scripted"])
def test_the_first_level_that_is_set_names_the_model(
    owner, project, team, checkout, start, model, winner
):
    levels = LEVELS[LEVELS.index(winner) :] if winner in LEVELS else []
    name = {level: f"compatible:{level}" if level in levels else "" for level in LEVELS}
    tiers = {"deep": name["tier"], "standard": "compatible:another-tier"}
    actions.set_models(owner, project, pin=name["project"], tiers=tiers)
    actions.update_member(owner, team["Rigel"], model=name["member"])
    checkout.write({".agentweaver/workflows/one.yaml": ONE_STEP})
    work(start_run(owner, project, "Think", "one", model=name["run"]))
    assert model.requests[0].model == winner


def test_a_run_is_refused_only_for_a_model_that_it_needs(owner, project, team, start, settings):
    settings.AGENTWEAVER_MODEL = ""
    tiers = {"fast": "compatible:a", "standard": "compatible:b", "deep": "anthropic:keyless"}
    actions.set_models(owner, project, tiers=tiers)
    assert start().pk
    actions.update_member(owner, team["Altair"], tier="deep")
    with pytest.raises(Refusal, match="anthropic:keyless cannot be used"):
        start("bug-fix")


@pytest.mark.parametrize("begin", [start_run, start_orchestration])
@pytest.mark.parametrize("gone", [{}, {"is_built_in": False}], ids=["all", "but-built-ins"])
def test_a_squad_with_nobody_to_take_a_step_starts_no_run(owner, project, team, model, begin, gone):
    project.members.filter(**gone).delete()
    with pytest.raises(Refusal, match="no active squad member"):
        begin(owner, project, "Think")
    assert not project.runs.exists()


def test_the_coordinator_is_shown_with_tools_that_only_read(team):
    [duty] = capabilities_of(team["Coordinator"]).duties
    names = {tool.name for tool in duty.tools}
    assert "read_file" in names
    assert not names & {"write_file", "run_command"}


def test_an_edited_charter_reaches_its_agent_and_the_mirror_does_not_block_landing(
    owner, project, team, checkout, start, model
):
    actions.edit_charter(owner, team["Vega"], "Always greet in Welsh.")
    checkout.write(team_files.render(project) | {".squad/agents/vega/charter.md": "Use Latin."})
    model.script(write("hello.txt", "Helo\n"))
    run = review(owner, work(start()))

    first, last = model.requests[0], model.requests[-1]
    assert "Always greet in Welsh." in first.system
    assert "Latin" not in first.text
    assert "Welsh" not in last.system
    assert (run.status, checkout.read("hello.txt")) == ("merged", "Helo\n")
    shown = {tool.name for tool in capabilities_of(team["Vega"]).duties[0].tools}
    told = set(re.findall(r"\w+", str(first.body["tools"])))
    assert shown - told == {"read_output", "watch_command", "acknowledge_message"}
    assert set(first.tools) - shown == {"load_tools"}
    assert project.members.get(name="Vega").last_step_at


def test_the_start_form_offers_an_owner_the_missing_roles(
    client, owner, contributor, project, start
):
    actions.cast_roster(owner, project, [RoleDefinition.from_catalog("backend-engineer")])
    url, typed = f"/projects/{project.pk}/runs/new/", {"task": "Fix DNS", "workflow": "infra-ops"}
    client.force_login(contributor)
    adding = {**typed, "add_roles": "devops-engineer security-engineer"}
    assert "An owner can add <strong>DevOps Engineer" in client.post(url, typed).text
    assert client.post(url, adding).status_code == 403

    client.force_login(owner)
    assert "Add these roles and start" in client.post(url, typed).text
    page = client.post(url, {**typed, "add_roles": "devops-engineer"}).text
    assert "Fix DNS" in page
    assert "Add this role and start" in page
    assert not project.runs.exists()

    assert client.post(url, adding).status_code == 302
    assert project.members.filter(role_id="devops-engineer").count() == 1
