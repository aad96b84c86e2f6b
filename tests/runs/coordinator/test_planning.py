"""From a goal to a pinned workflow and a checked plan."""

import pytest
from pydantic import ValidationError

from runs.actions import cancel_run, retry_run
from runs.coordinator.planning import Constraints, Plan, deliverables
from runs.coordinator.shapes import producer_of
from tests.support.coordination import part, writes
from tests.support.model_server import fail
from tests.support.runs import path_of, review, work
from tests.workflows.sources import graph
from workflows.library.entries import Entry, built_in_workflows

pytestmark = pytest.mark.whole_runs


def test_autopilot_confirms_the_outcome_and_never_the_merge(coordinate, team, checkout, owner):
    team.does = {"Do a.": writes(a="a")}

    run = work(coordinate(mode="define_outcome", autopilot=True))

    assert (run.status, checkout.head) == ("awaiting_review", run.base_commit)
    assert path_of(run)[:3] == ["coordinator:outcome", "coordinator:plan", "agent"]
    assert review(owner, run).status == "merged"
    assert checkout.git("branch", "--format=%(refname:short)") == "trunk"


def test_agents_are_told_truly_how_the_work_stands(coordinate, team, model, owner):
    team.does = {"Do a.": writes(a="a")}
    nodes = {"work": "prompt", "safety": "rai", "peer": "peer_review", "report": "prompt"}
    text = graph(nodes | {"done": "terminal"}, "work>safety safety>peer peer>report report>done")

    run = review(owner, work(coordinate(workflow=Entry.from_text(text, "sample.yaml"))))

    told = "".join(request.text for request in model.requests)
    assert "shared between several agents" not in told
    assert f"since commit {run.base_commit[:12]}" in told
    assert "## safety (Rai): passed\n" in told


def test_collapsed_deliverables_fail_before_anything_is_saved(coordinate, team, model):
    team.parts = [part("a", deliverable=1)]

    run = work(coordinate("Write up\n\n## Deliverables\n\n- Guide\n- FAQ"))

    assert run.status_reason == "coordinator_decomposition_unverified"
    assert '"FAQ", has no subtask of its own' in model.requests[1].last
    assert (run.is_pinned, run.plans.count(), run.children.count()) == (False, 0, 0)


def test_an_unavailable_model_plans_nothing(coordinate, model):
    model.script(fail(401))

    run = work(coordinate(workflow="default"))

    assert run.status_reason == "coordinator_decomposition_unverified"


def test_a_fresh_retry_plans_on_the_saved_workflow(coordinate, team, owner):
    team.workflows, team.does = ["bug-fix", "default"], {"Do a.": writes(a="a")}
    run = work(coordinate())
    cancel_run(owner, run)

    retry = work(retry_run(owner, run))

    assert (retry.retried_from, retry.pin_digest, retry.plans.count()) == (run, run.pin_digest, 1)


@pytest.mark.parametrize(
    ("parts", "fault"),
    [
        ([part("a", "b", agent="Vega"), part("b", "a", agent="Vega")], "depend on each other"),
        ([part("a", "a", agent="Vega")], "depend on each other"),
        ([part("a", "z", agent="Vega")], "z, which does not exist"),
        ([part("a", agent="Nobody")], "Nobody is not one of Vega"),
        ([part("a", agent="Vega"), part("a", agent="Vega")], "used twice"),
        ([part("a", agent="vega ")], '"Guide", has no subtask'),
        ([], "at least 1"),
    ],
)
def test_a_plan_is_checked_in_code(parts, fault):
    plan = {"reason": "", "produces_code": False, "subtasks": parts}

    with pytest.raises(ValidationError, match=fault):
        Plan.model_validate(plan, context=Constraints(["Vega"], ["Guide"]))


@pytest.mark.parametrize(
    "goal",
    [
        "Do it.\nDeliverables:\n- Guide\n- FAQ",
        "\ufeff## OUTPUTS\r\n\r\n* Guide\r\n\r\n* FAQ\r\n\r\nNotes:\r\n- not one",
        "**Deliverables:**\n1. Guide\n   - with a detail\n   that runs on\n2) FAQ\n# Later\n- no",
        "Outputs:\n  - [ ] Guide\nDeliverables:\n- FAQ\n- Guide",
    ],
)
def test_deliverables_are_read_as_people_list_them(goal):
    assert deliverables(goal) == ["Guide", "FAQ"]


def test_prose_names_no_deliverables():
    assert deliverables("The outputs: whatever you think best\n- be brief") == []


def test_each_built_in_workflow_has_the_expected_producer():
    producers = {entry.id: producer_of(entry.workflow) for entry in built_in_workflows()}

    assert {key: node and node.id for key, node in producers.items()} == {
        "default": "agent",
        "agent-evaluation": "eval-setup",
        "bug-fix": "fix",
        "content-authoring": "draft",
        "incident-response": "mitigate",
        "infra-ops": "implement",
        "pm-discovery": None,
        "pull-request-review": None,
        "software-delivery": "implement",
    }
