"""The starter squad runs every built-in workflow, with temporary agents for the roles it lacks."""

import re

import pytest

from projects.refusals import Refusal
from projects.squads import actions
from projects.squads.binding import ON_CALL
from projects.squads.definitions import RoleDefinition
from runs.coordinator.planning import eligible
from tests.support.model_server import say
from tests.support.runs import agreeable, graph, one_step, review, work, write
from workflows.editor.staffing import Staffing
from workflows.library.entries import Entry, built_in_workflows
from workflows.library.listing import listed_workflows
from workflows.library.requirements import Staff


def test_those_on_call_are_exactly_what_the_built_in_workflows_lack(project, team):
    members = Staff.of_members(project)
    lacking = [members.missing_roles(entry.workflow) for entry in built_in_workflows()]

    assert {role for roles in lacking for role in roles} == set(ON_CALL)
    assert not any(each.missing_roles for each in listed_workflows(project))


@pytest.mark.whole_runs
def test_a_new_project_lands_a_discovery_and_its_squad_stays(owner, project, team, start, model):
    def respond(request):
        for path in ("customer-signals", "technical-feasibility"):
            if found := re.search(rf"Write only (\S*{path}\S*\.md)", request.text):
                return say("Done.") if "Found." in str(request.body) else write(found[1], "Found.")
        return agreeable(request)

    model.respond_with(respond)
    run = review(owner, work(start("pm-discovery")))

    assert run.status == "merged"
    assert sorted(run.plans.get().subtasks.values_list("agent_name", flat=True)) == [
        "Temporary Customer Researcher",
        "Temporary Prototype Designer",
    ]
    assert {member.name for member in project.members.all()} == set(team)


def test_they_stay_through_edits_and_leave_with_a_cast(client, owner, project, team, start):
    page = f"/projects/{project.pk}/team/"
    client.force_login(owner)
    actions.add_member(owner, project, RoleDefinition.from_catalog("devops-engineer"))
    assert start("infra-ops").pk
    assert "Security Engineer." in client.get(page).text

    actions.cast_roster(owner, project, [RoleDefinition.from_catalog("devops-engineer")])

    assert "On call" not in client.get(page).text
    with pytest.raises(Refusal) as refused:
        start("infra-ops")
    assert refused.value.code == "role_missing"
    assert refused.value.details["roles"] == ["security-engineer"]


def test_their_model_must_be_usable_before_the_run_starts(owner, project, team, start):
    project.members.update(model="compatible:own")
    actions.set_models(owner, project, tiers=dict.fromkeys(("standard", "deep"), "openai:keyless"))

    assert start("bug-fix").pk
    with pytest.raises(Refusal, match="openai:keyless cannot be used"):
        start("infra-ops")


def test_a_plan_for_their_step_goes_to_them(project, team):
    node = one_step({"role": "devops-engineer"}).workflow.nodes[0]

    [member] = eligible(list(project.members.assignable()), node)

    assert member.name == "Temporary DevOps Engineer"


@pytest.mark.whole_runs
def test_a_rubber_duck_that_names_one_gets_whom_the_editor_shows(project, team, start, model):
    duck = "check, gate_kind: rubberduck, role: security-engineer, branches: [pass, revise]"
    nodes = {"work": "prompt", "duck": duck, "done": "terminal"}
    entry = Entry.from_text(graph(nodes, "work>duck duck>done:pass duck>work:revise"), "a.yaml")
    model.script(write("a.txt", "A"))

    run = work(start(entry))

    shown = Staffing(project).member_for(entry.workflow.node("duck")).name
    assert run.steps.get(node_id="duck").agent_name == shown == "Temporary Security Engineer"
