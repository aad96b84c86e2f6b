"""Each built-in workflow without a fan, from start to landing, through one rework loop."""

import pytest

from projects.squads.actions import cast_roster
from projects.squads.definitions import RoleDefinition
from runs.actions import answer_question
from runs.engine.pin import pinned_workflow
from tests.support.model_server import call, calls, say
from tests.support.runs import agreeable, configure, review, verdict, work, write
from workflows.library.entries import list_workflows

LEAD, QA, OPS, SECURITY = "backend-engineer", "qa-engineer", "devops-engineer", "security-engineer"
ARCHITECT = "lead-architect"
ANY = ""  # A reviewer whom the workflow does not name, and who is not the author.
FINDING = "The second paragraph contradicts the first."

# The drawn steps that ask a model, with the role that must take each; then the gate that sends
# the work back, its word for that, and the step that must hear why.
WORKFLOWS = {
    "default": ({"agent": LEAD, "rai": "rai"}, ("rai", "revise", "agent")),
    "software-delivery": (
        {"plan": LEAD, "implement": LEAD, "test-gate": QA, "rai-check": "rai"}
        | {"rubberduck": ARCHITECT, "code-review": ARCHITECT},
        ("test-gate", "request-changes", "implement"),
    ),
    "bug-fix": (
        {"triage": LEAD, "fix": LEAD, "verify": QA, "rai-check": "rai"},
        ("verify", "request-changes", "fix"),
    ),
    "infra-ops": (
        {"plan": LEAD, "implement": LEAD, "validate-gate": OPS, "rai-check": "rai"}
        | {"infra-review": SECURITY},
        ("infra-review", "request-changes", "implement"),
    ),
    "content-authoring": (
        {"research": LEAD, "draft": LEAD, "edit": ANY, "rai-check": "rai"},
        ("edit", "request-changes", "draft"),
    ),
    "incident-response": (
        {"triage": LEAD, "mitigate": LEAD, "verify": ANY, "postmortem": LEAD},
        ("verify", "request-changes", "mitigate"),
    ),
    "agent-evaluation": (
        {"eval-setup": LEAD, "eval-run": LEAD, "eval-collect": LEAD, "safety-gate": "rai"}
        | {"report": LEAD},
        ("safety-gate", "revise", "eval-setup"),
    ),
}


def test_no_built_in_workflow_without_a_fan_or_a_forge_is_left_out(project):
    assert set(WORKFLOWS) == {
        entry.id
        for entry in list_workflows(project)
        if all(node.type not in ("fan_out", "review_pull_request") for node in entry.workflow.nodes)
    }


@pytest.mark.slow
@pytest.mark.parametrize("has_code", [True, False], ids=["code", "documents"])
@pytest.mark.parametrize("workflow_id", WORKFLOWS)
def test_it_lands_after_one_rework_and_each_agent_gets_its_own_prompt(
    workflow_id, has_code, owner, project, checkout, start, model, transactional_db
):
    staffing, (gate, objection, producer) = WORKFLOWS[workflow_id]
    needed = [role for role in dict.fromkeys([*staffing.values(), QA]) if role not in ("rai", ANY)]
    cast_roster(owner, project, [RoleDefinition.from_catalog(role) for role in needed])
    if has_code:
        checkout.commit({"check.sh": "grep -q Attempt result.md\n"})
        configure(checkout, checks=["sh check.sh"])
    run, opening = start(workflow_id), {}

    def respond(request):
        step = run.steps.last()
        is_first_call = opening.setdefault((step.node_id, step.visit), request) is request
        if step.node_id == producer and is_first_call:
            return write("result.md", f"Attempt {step.visit}\n")
        if (step.node_id, step.visit) == (gate, 1):
            return verdict(objection, FINDING)
        return agreeable(request)

    model.respond_with(respond)
    work(run)
    review(owner, run)

    assert (run.status, checkout.read("result.md")) == ("merged", "Attempt 2\n")
    assert FINDING in opening[producer, 2].text
    assert FINDING not in opening[producer, 1].text
    checks = run.proofs.filter(kind="checks", tree_hash=run.tree_hash).last()
    assert checks.result == ("passed" if has_code else "unverified")

    nodes = {node.id: node for node in pinned_workflow(run).nodes}
    assert {node_id for node_id, _ in opening if node_id in nodes} == set(staffing)
    for (node_id, visit), request in opening.items():
        if node_id in nodes:
            assert nodes[node_id].prompt.strip() in (request.last if visit == 1 else request.text)
            name = run.steps.filter(node_id=node_id).last().agent_name
            assert request.system.startswith(f"You are {name}, ")
            role = project.members.get(name=name).role_id
            assert role != LEAD if staffing[node_id] == ANY else role == staffing[node_id]


@pytest.fixture
def mitigated(start, model, owner):
    """An incident whose mitigation was approved, and whose postmortem is a question away."""

    def approve():
        model.script(say("It is the flag."), write("flags.txt", "off\n"))
        model.script(say("Off.\n\n```commit\nSwitch the flag off\n```"))
        run = work(start("incident-response"))
        model.script(call("ask_question", question="When did it recover?"))
        review(owner, run)
        assert run.steps.last().node_id == "postmortem"
        return run

    return approve


def write_postmortem(run, model, owner, decision="approved"):
    model.script(calls(write("postmortems/flag.md", "Why\n"), write("flags.txt", "on\n")))
    answer_question(owner, run, run.pending_request().pk, "At noon")
    assert work(run).status == "awaiting_review"
    return review(owner, run, decision)


@pytest.mark.whole_runs
def test_a_mitigation_lands_before_the_postmortem_which_cannot_change_it(
    mitigated, model, owner, checkout
):
    run = mitigated()
    assert checkout.read("flags.txt") == "off\n"

    assert write_postmortem(run, model, owner).status == "merged"
    assert checkout.git("log", "-2", "--format=%s", "--name-only").split("\n") == [
        *("Postmortem: Add a greeting", "", "postmortems/flag.md"),
        *("Switch the flag off", "", "flags.txt"),
    ]
    assert "> Switch the flag off" in run.summary


@pytest.mark.slow
def test_a_postmortem_does_not_bring_back_a_mitigation_that_was_merged_and_undone(
    connected, github, mitigated, model, owner
):
    run = mitigated()
    github.pulls[0].update(state="closed", merged_at="2027-01-01T12:00:00Z")
    tip = github.commit({"flags.txt": "on again\n"})

    assert write_postmortem(run, model, owner).status_reason == "pull_request_opened"
    title = "Postmortem: Add a greeting"
    assert [pull["title"] for pull in github.pulls] == ["Switch the flag off", title]
    pushed = github.bare.git("show", "--format=%P %s", "--name-only", run.worktree_branch)
    assert pushed == f"{tip} {title}\n\npostmortems/flag.md"


@pytest.mark.slow
def test_a_declined_postmortem_names_the_mitigations_pull_request(
    connected, mitigated, model, owner, client
):
    run = write_postmortem(mitigated(), model, owner, "declined")

    client.force_login(owner)
    assert "Before that, the pull request acme/notes#1" in client.get(f"/runs/{run.pk}/").text


@pytest.mark.whole_runs
def test_a_postmortem_that_fails_names_what_was_merged(mitigated, model, owner, client):
    run = mitigated()
    model.respond_with(lambda request: say(""))
    answer_question(owner, run, run.pending_request().pk, "At noon")

    assert work(run).status == "failed"
    client.force_login(owner)
    assert f"{run.landed_commit[:8]} was merged into trunk" in client.get(f"/runs/{run.pk}/").text
