import re

import pytest
import yaml

from projects.refusals import Refusal
from runs.actions import fork_run, retry_run, start_run
from tests.runs.coordinator.children.test_for_each import for_each, students  # noqa: F401
from tests.support.model_server import call, fail
from tests.support.runs import path_of, review, verdict, work, write
from tests.workflows.sources import graph
from workflows.library.actions import save_workflow
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs

HUMAN = "check, gate_kind: human-review, branches: [approved, request-changes]"


def text_of(workflow_id, nodes, edges, **root):
    return yaml.safe_dump(yaml.safe_load(graph(nodes, edges)) | {"id": workflow_id} | root)


def caller(nodes, edges, **root):
    return Entry.from_text(text_of("outer", nodes | {"done": "terminal"}, edges, **root), "o.yaml")


@pytest.fixture
def save(checkout):
    def write_file(text):
        checkout.write({f".agentweaver/workflows/{yaml.safe_load(text)['id']}.yaml": text})

    return write_file


@pytest.fixture
def inner(save):
    def write_file(prompt="Work on {{ topic }}."):
        nodes = {"work": f"prompt, prompt: '{prompt}'", "done": "terminal"}
        save(text_of("inner", nodes, "work>done", inputs=[{"key": "topic", "default": "cats"}]))

    write_file()
    return write_file


def test_each_workflow_has_its_own_values(start, save, model, owner, project):
    ask = "prompt, prompt: 'Rate {{ topic }}.', outputs: [{key: risk}]"
    nodes, inputs = {"ask": ask, "done": "terminal"}, [{"key": "topic", "required": True}]
    save(text_of("inner", nodes, "ask>done", inputs=inputs, terse=True))
    nodes = {
        "call": "workflow, workflow: inner, inputs: {topic: 'big {{ topic }}'}, save_as: rated",
        "sum": "prompt, prompt: 'Say {{ topic }} {{ rated.risk }}.'",
    }
    model.script(call("submit_result", outputs={"risk": "slight"}, report="Rated."))
    entry = caller(nodes, "call>sum sum>done", inputs=[{"key": "topic"}])

    run = work(start_run(owner, project, "Go", entry, inputs={"topic": "dogs"}))

    assert path_of(run)[:3] == ["call", "call/ask", "sum"]
    asked, summed = (request.last.partition("# Your step")[2] for request in model.requests)
    assert "big dogs" in asked
    assert [word in summed for word in ("dogs", "slight", "big dogs")] == [True, True, False]
    assert (run.context["topic"], "risk" in run.context) == ("dogs", False)


def test_it_is_pinned_with_its_caller(start, inner, model, owner):
    model.script(fail(401))
    run = start(caller({"call": "workflow, workflow: inner"}, "call>done"))
    inner("Something else.")

    work(retry_run(owner, work(run)))

    assert ["Work on" in request.last for request in model.requests] == [True, True]


def test_only_the_callers_end_lands_the_change(start, model, owner, checkout, client):
    model.script(write("a.txt", "A"))
    nodes = {"call": "workflow, workflow: default", "more": "prompt"}
    run = work(start(caller(nodes, "call>more more>done")))
    model.script(write("b.txt", "B"))

    run = review(owner, run)

    assert (run.status, run.landed_commit) == ("awaiting_review", "")
    assert review(owner, run).status == "merged"
    assert checkout.git("show", "--name-only", "--format=").split() == ["a.txt", "b.txt"]
    client.force_login(owner)
    assert client.get(run.get_absolute_url()).status_code == 200


def test_a_refusal_inside_ends_the_run(start, model, owner):
    model.script(write("a.txt", "A"))
    nodes = {"call": "workflow, workflow: default", "more": "prompt"}

    run = review(owner, work(start(caller(nodes, "call>more more>done"))), "declined")

    assert (run.status, "more" in path_of(run)) == ("declined", False)


def test_rework_goes_to_the_called_workflows_author(start, inner, model, owner):
    model.script(write("a.txt", "A"))
    nodes = {"call": "workflow, workflow: inner", "ok": HUMAN}
    run = work(start(caller(nodes, "call>ok ok>done:approved ok>call:request-changes")))

    run = review(owner, run, "request-changes", feedback="Shorter.")

    assert run.steps.get(feedback="Shorter.").node_id == "call/work"


def test_two_calls_each_have_their_fan(start, students, save, owner, checkout, client):  # noqa: F811
    save(for_each("{{ names }}", inputs=[{"key": "names"}]).text)
    nodes = {
        name: f"workflow, workflow: many, inputs: {{names: [{name}, {name}2]}}" for name in "ab"
    }

    run = review(owner, work(start(caller(nodes, "a>b b>done"))))

    assert checkout.git("ls-files", "notes").split() == [
        f"notes/{n}.md" for n in ("a", "a2", "b", "b2")
    ]
    client.force_login(owner)
    assert client.get(run.get_absolute_url()).status_code == 200
    assert client.get(f"/api/runs/{run.pk}/work-plan").json()["joinNodeId"] == "b/join"


def test_a_fork_can_replace_a_called_prompt(start, inner, model, owner):
    run = work(start(caller({"call": "workflow, workflow: inner"}, "call>done")))

    work(fork_run(owner, run.steps.get(node_id="call/work"), prompt="Rethink {{ topic }}."))

    assert re.search("Rethink .*cats", model.requests[-1].last)


@pytest.mark.parametrize(
    ("called", "code"),
    [
        ("workflow: outer", "workflow_cycle"),
        ("workflow: back", "workflow_cycle"),
        ("workflow: nowhere", "unknown_workflow"),
        ("workflow: inner, inputs: {tpic: x}", "invalid_inputs"),
    ],
)
def test_a_call_that_cannot_be_made_starts_no_run(start, inner, save, called, code):
    save(text_of("back", {"c": "workflow, workflow: outer", "done": "terminal"}, "c>done"))

    with pytest.raises(Refusal) as refusal:
        start(caller({"call": f"workflow, {called}"}, "call>done"))

    assert refusal.value.details["problems"][0]["code"] == code


def test_what_a_called_workflow_needs_is_checked_at_the_start(start, save):
    nodes = {"work": "prompt", "done": "terminal"}
    save(text_of("inner", nodes, "work>done", guardrails=["absent"]))

    with pytest.raises(Refusal, match="absent"):
        start(caller({"call": "workflow, workflow: inner"}, "call>done"))


def test_a_circle_cannot_be_saved(save, owner, project):
    save(text_of("back", {"c": "workflow, workflow: outer", "done": "terminal"}, "c>done"))

    with pytest.raises(Refusal, match="'outer' -> 'back' -> 'outer'"):
        save_workflow(
            owner, project, "outer", caller({"c": "workflow, workflow: back"}, "c>done").text
        )


def test_a_call_reached_only_by_rework_is_run_whole(start, save, model, owner):
    nodes = {"triage": "prompt", "fix": "prompt, prompt: 'Mend {{ topic }}.'", "done": "terminal"}
    save(
        text_of("inner", nodes, "triage>fix fix>done", inputs=[{"key": "topic", "required": True}])
    )
    nodes = {
        "work": "prompt",
        "ok": HUMAN,
        "call": "workflow, workflow: inner, inputs: {topic: cats}",
    }
    model.script(write("a.txt", "A"))
    run = work(start(caller(nodes, "work>ok ok>done:approved ok>call:request-changes call>ok")))

    run = review(owner, run, "request-changes", feedback="No.")

    told = re.findall(r"Mend .*", "\n".join(each.last for each in model.requests))
    assert ("call/triage" in path_of(run), "cats" in told[0]) == (True, True), (path_of(run), told)


def test_rework_goes_to_the_agent_that_worked(start, save, model, owner):
    nodes = {
        "if": "condition, key: task, value: docs",
        "docs": "prompt, writes: ['docs/']",
        "code": "prompt",
        "done": "terminal",
    }
    save(text_of("inner", nodes, "if>docs:yes if>code:no docs>done code>done"))
    model.script(write("a.py", "A"))
    nodes = {"call": "workflow, workflow: inner", "ok": HUMAN}
    run = work(start(caller(nodes, "call>ok ok>done:approved ok>call:request-changes")))
    assert "call/code" in path_of(run)

    run = review(owner, run, "request-changes", feedback="Shorter.")

    assert run.steps.get(feedback="Shorter.").node_id == "call/code"


def test_rework_to_a_call_of_actions_runs_them(start, save, model, owner):
    act = "action, tool: run_command, params: {command: 'echo x >> made.txt'}"
    save(text_of("inner", {"act": act, "done": "terminal"}, "act>done"))
    nodes = {"work": "prompt", "ok": HUMAN, "call": "workflow, workflow: inner"}
    model.script(write("a.txt", "A"))
    run = work(start(caller(nodes, "work>ok ok>done:approved ok>call:request-changes call>ok")))

    run = review(owner, run, "request-changes", feedback="Format it.")

    assert "call/act:pass" in path_of(run)


def test_a_called_success_after_an_error_edge_is_a_success(start, save):
    act = "action, tool: run_command, params: {command: 'exit 1'}"
    nodes = {"act": act, "done": "terminal, outcome: success"}
    save(text_of("inner", nodes, "act>done act>done:error"))
    alone = work(start("inner"))

    called = work(start(caller({"call": "workflow, workflow: inner"}, "call>done")))

    assert (called.status, called.status_reason) == (alone.status, alone.status_reason)


def test_a_peer_whose_rework_edge_leads_to_a_call_can_still_object(start, save, model):
    act = "action, tool: run_command, params: {command: 'echo x >> made.txt'}"
    save(text_of("inner", {"act": act, "done": "terminal"}, "act>done"))
    nodes = {"call": "workflow, workflow: inner", "peer": "peer_review"}
    model.script(verdict("request-changes", "Wrong."))

    run = work(start(caller(nodes, "call>peer peer>done peer>call:request-changes")))

    assert "peer:request-changes" in path_of(run)


def test_retry_starts_afresh_after_a_collision(start, students, save, owner, checkout):  # noqa: F811
    save(for_each("{{ names }}", inputs=[{"key": "names"}]).text)
    checkout.commit({"notes/b.md": "Mine"})
    nodes = {n: f"workflow, workflow: many, inputs: {{names: {n}}}" for n in "ab"}
    run = work(start(caller(nodes, "a>b b>done")))
    assert "move the file and commit" in run.status_message
    checkout.git("mv", "notes/b.md", "notes/old.md")
    checkout.git("commit", "-m", "Move")

    assert work(retry_run(owner, run)).status_reason == "review"
