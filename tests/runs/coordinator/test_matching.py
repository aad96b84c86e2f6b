"""Which workflows the Coordinator is offered, and what it may choose."""

import re

import pytest
import yaml

from runs.coordinator.shapes import weight_of
from tests.support.coordination import part, writes
from tests.support.runs import work
from tests.workflows.sources import MINIMAL, graph
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def offered(coordinate, model):
    """The line about each workflow, by its id."""

    def look():
        work(coordinate(mode="define_outcome"))
        return dict(re.findall(r"^- ([\w-]+) (\(\d+\+\d+.*)", model.requests[0].last, re.MULTILINE))

    return look


def own_workflow(checkout, node=None, **root):
    document = yaml.safe_load(MINIMAL) | {"id": "ours"} | root
    document["nodes"][0] |= node or {}
    checkout.commit({".agentweaver/workflows/ours.yaml": yaml.safe_dump(document)})


def test_the_templates_are_offered_and_the_lightest_come_first(offered):
    lines = offered()

    assert {"default", "chore", "feature", "software-delivery"} <= set(lines)
    assert not {"do", "infra-ops", "pm-discovery"} & set(lines)
    assert lines["default"].startswith("(1+0, not for code): ")
    assert lines["chore"].startswith("(1+0): ")
    assert lines["incident-response"].startswith("(3+1) [Mitigate]: ")
    weights = [sum(map(int, re.match(r"\((\d+)\+(\d+)", each).groups())) for each in lines.values()]
    assert weights == sorted(weights)


def test_a_weight_counts_the_steps_that_hold_a_conversation():
    nodes = {"a": "prompt, prompt: x", "b": "prompt, prompt: y", "look": "peer_review"}
    nodes |= {"test": "build_test", "done": "terminal"}
    ways = [
        f"{a}>{b}:approved {a}>a:request-changes {a}>done:declined"
        for a, b in (("look", "test"), ("test", "done"))
    ]
    entry = Entry.from_text(graph(nodes, " ".join(["a>b b>look", *ways])), "x.yaml")

    assert weight_of(entry.valid_workflow()) == (2, 1)


@pytest.mark.parametrize(("allowed", "has_templates"), [("bug-fix", True), ("pm-discovery", False)])
def test_an_allowed_set_takes_in_the_templates_if_it_is_for_code(
    offered, project, allowed, has_templates
):
    project.allowed_workflow_ids = [allowed]
    project.save()

    lines = offered()

    assert ("default" in lines, "software-delivery" in lines) == (True, False)
    assert ("chore" in lines) is has_templates


def test_a_default_that_needs_the_roles_on_call_is_offered(offered, project):
    project.default_workflow_id = "pm-discovery"
    project.save()

    assert {"infra-ops", "pm-discovery"} & set(offered()) == {"pm-discovery"}


def test_the_projects_own_default_is_preferred_even_if_it_lands_nothing(offered, project, model):
    project.default_workflow_id = "do"
    project.save()

    assert "only if nothing is to be merged" in offered()["do"]
    assert "The project prefers do" in model.requests[0].last


def test_a_blueprints_default_does_not_claim_the_small_jobs(offered, project, model):
    project.default_workflow_id = "software-delivery"
    project.save()

    offered()

    assert "software-delivery: take it unless a lighter one is enough" in model.requests[0].last


def test_a_workflow_that_does_not_test_is_refused_for_code_in_the_same_conversation(
    coordinate, team, model
):
    team.workflows, team.produces_code = ["default", "chore"], True

    run = work(coordinate())

    first, second = (request for request in model.requests if "submit_plan" in request.tools)
    assert second.messages[: len(first.messages)] == first.messages
    assert "work on code needs Build & Test, as in chore" in second.last
    assert (run.workflow_id, run.plans.get().node_id) == ("chore", "implement")


def test_the_fallback_brings_temporary_agents(coordinate, team, project):
    project.allowed_workflow_ids = []
    project.save()
    project.members.filter(role_id="qa-engineer").delete()
    squad = project.members.count()
    team.produces_code, team.does = True, {"Do a.": writes(a="a")}

    run = work(coordinate())

    assert (run.workflow_id, run.status) == ("software-delivery", "awaiting_review")
    assert run.steps.filter(agent_name__startswith="Temporary").exists()
    assert project.members.count() == squad


def test_an_override_stays_and_draws_a_warning(coordinate, team):
    team.produces_code = True

    run = work(coordinate(workflow="default"))

    assert run.workflow_id == "default"
    assert "no Build & Test" in run.coordination.warning


def test_choosing_a_workflow_that_does_not_land_is_put_to_the_person(coordinate, team, checkout):
    own_workflow(checkout, land=False)
    team.workflows = ["ours"]

    [reason] = work(coordinate(mode="auto")).pending_request().details["reasons"]

    assert "leaves the change on a branch" in reason
    assert "does not land" in work(coordinate()).coordination.warning


@pytest.mark.parametrize("named", ["ours", ""])
@pytest.mark.parametrize("field", ["role", "agent"])
def test_the_producer_says_who_gets_the_work_and_how(
    coordinate, team, checkout, project, model, named, field
):
    tester = project.members.get(role_id="qa-engineer")
    wanted = tester.role_id if field == "role" else tester.name
    own_workflow(checkout, {field: wanted, "prompt": "Write in French."})
    team.workflows, team.parts = ["ours"], [part("a", agent=project.members.assignable()[0].name)]
    assert team.parts[0]["agent"] != tester.name

    run = work(coordinate(workflow=named))

    assert "Write in French." in model.requests[0].last
    assert f"is not one of {tester.name}" in model.requests[1].last
    assert (run.status_reason, run.is_pinned) == (
        "coordinator_decomposition_unverified",
        bool(named),
    )
