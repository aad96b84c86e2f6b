"""JSON nodes and edges become a workflow, and whatever has no equal is named."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.actions import start_run
from tests.support.model_server import call
from tests.support.runs import path_of, review, work
from workflows.flows import convert, is_flow
from workflows.language import load
from workflows.language.model import EventTrigger, Schedule
from workflows.library.importing import import_workflow

TRIGGER, REVIEW = ("trigger", {}), ("human-review", {})
NIGHTLY = ("trigger", {"cron": "0 2 * * *"})
AGENT = ("ai-task", {"prompt": "Think."})
RISKY = ("condition", {"field": "risk", "operator": "greaterThan", "value": 5})


def graph(edges, root=None, **nodes):
    """``edges`` as in "a>b b>c:Yes"."""
    links = [each.replace(":", ">").split(">") for each in edges.split()]
    document = {
        "name": "Draft + review",
        "nodes": [{"id": key, "type": kind, "data": data} for key, (kind, data) in nodes.items()],
        "edges": [dict(zip(("source", "target", "label"), each, strict=False)) for each in links],
    }
    return json.dumps(document | (root or {}), indent=1)


def codes(text):
    return [problem.code for problem in convert(text).problems]


def ways(text):
    edges = convert(text).workflow.edges
    return " ".join(f"{each.source}>{each.target}:{each.when}".rstrip(":") for each in edges)


NOTE = ("agent-task", {"action": "write_file", "params": {"path": "note.txt"}})
WHOLE = graph(
    "t>a a>c c>r:Yes c>w:no r>w",
    {
        "inputs": [{"key": "content", "type": "subject", "default": None, "options": []}],
        "kind": "x",
    },
    t=TRIGGER,
    a=("ai-task", {"label": "Scan", "prompt": "Use browser.do to look.", "model": "claude"}),
    c=RISKY,
    r=REVIEW,
    w=NOTE,
)


@pytest.mark.whole_runs
def test_an_imported_graph_runs_as_it_was_drawn(owner, project, checkout, start, model):
    entry, _ = import_workflow(owner, project, WHOLE)
    model.script(call("submit_result", outputs={"risk": 7}, report="Risky."))
    inputs = {"content": "Hello"}

    run = review(
        owner, review(owner, work(start_run(owner, project, "Go", entry.id, inputs=inputs)))
    )

    assert path_of(run)[:4] == ["a", "c:yes", "r:approved", "w:pass"]
    assert (run.status, checkout.read("note.txt")) == ("merged", "Hello")


def test_the_page_keeps_every_warning(client, contributor, project, checkout):
    client.force_login(contributor)
    saved = ("\ufeff// Exported\n" + WHOLE).replace("\n", "\r\n").encode()
    url = f"/projects/{project.pk}/workflows/-/import/"

    page = client.post(url, {"file": SimpleUploadedFile("g.json", saved)}, follow=True).text

    assert set(codes(WHOLE)) == {
        *("foreign_tool", "model_left_out", "output_added", "input_type_changed", "unknown_key")
    }
    assert "all 5 warnings" in page
    text = checkout.read(".agentweaver/workflows/draft-review.yaml")
    assert all(f"# On import: {each.message}" in text for each in convert(WHOLE).problems)


def test_a_tool_that_is_not_here_is_named_at_its_line():
    text = graph("t>a", t=TRIGGER, a=("agent-task", {"tool": "workflows.run"}))

    [problem] = convert(text).problems

    assert (problem.code, convert(text).workflow) == ("unknown_tool", None)
    assert "workflows.run" in text.splitlines()[problem.line - 1]
    assert "run_workflow" in problem.remedy


@pytest.mark.parametrize(
    ("edges", "nodes", "expected", "warnings"),
    [
        ("", {"a": AGENT}, "a>done", []),
        ("done>a", {"a": AGENT, "done": AGENT}, "a>done-end done>a", []),
        (
            "a>c c>b:TRUE",
            {"a": AGENT, "c": RISKY, "b": AGENT},
            "a>c c>b:yes c>done:no b>done",
            ["output_added"],
        ),
        (
            "t>a a>r r>a:No",
            {"t": TRIGGER, "a": AGENT, "r": REVIEW},
            "a>r r>done:approved r>a:request-changes",
            ["rejection_is_rework"],
        ),
        (
            "t>a t>b a>r b>r",
            {"t": TRIGGER, "r": REVIEW, "a": AGENT, "b": AGENT},
            "r>done:approved a>b b>r",
            ["branches_in_a_row"],
        ),
        ("a>b:No", {"a": AGENT, "b": AGENT}, "a>b b>done", ["unused_field"]),
    ],
)
def test_edges(edges, nodes, expected, warnings):
    text = graph(edges, **nodes)

    assert (ways(text), codes(text)) == (expected, warnings)


@pytest.mark.parametrize(
    ("edges", "nodes", "code"),
    [
        ("t>a", {"t": TRIGGER, "a": ("delay", {})}, "unsupported_node"),
        ("t>a u>b", {"t": TRIGGER, "u": NIGHTLY, "a": AGENT, "b": AGENT}, "separate_starts"),
        ("t>x", {"t": TRIGGER, "a": AGENT}, "unknown_node"),
        ("a>t", {"t": TRIGGER, "a": AGENT}, "invalid_transition"),
        ("", {"t": TRIGGER}, "missing_field"),
        ("", {"a": ("ai-task", {})}, "missing_field"),
        ("a>c c>b:Maybe", {"a": AGENT, "c": RISKY, "b": AGENT}, "unknown_verdict"),
        ("a>c a>b c>b:Yes", {"a": AGENT, "c": RISKY, "b": AGENT}, "parallel_branches"),
        ("t>a t>b a>b b>a", {"t": TRIGGER, "a": AGENT, "b": AGENT}, "parallel_branches"),
        ("t>a", {"t": TRIGGER, "a": AGENT, "b": AGENT}, "unreachable_node"),
        ("t>a t>b", {"t": TRIGGER, "a": AGENT, "b": AGENT, "c": AGENT}, "unreachable_node"),
        ("", {"c": RISKY}, "unknown_reference"),
        ("", {"a": ("agent-task", {"tool": "read_file", "params": {"x": 1}})}, "unknown_parameter"),
    ],
)
def test_what_cannot_run_here_is_an_error(edges, nodes, code):
    loaded = convert(graph(edges, **nodes))

    assert loaded.workflow is None
    assert code in [each.code for each in loaded.errors]


@pytest.mark.parametrize(
    ("kind", "data", "triggers", "warnings"),
    [
        ("manual", {}, (), []),
        ("schedule", {"cron": "0 9 * * 1"}, (Schedule(cron="0 9 * * 1"),), []),
        ("event", {"event": "post.made"}, (EventTrigger("post.made"),), []),
        ("schedule", {}, (), ["trigger_left_out"]),
        ("webhook", {}, (), ["trigger_left_out"]),
        ("manual", {"cron": "0 9 * * 1"}, (), ["unused_field"]),
    ],
)
def test_triggers(kind, data, triggers, warnings):
    text = graph("t>a", {"triggerKind": kind}, t=("trigger", data), a=AGENT)

    assert (convert(text).workflow.triggers, codes(text)) == (triggers, warnings)


def test_a_trigger_that_starts_nothing_there_starts_nothing_here():
    text = graph("t>a", t=TRIGGER, u=NIGHTLY, a=AGENT)

    assert (convert(text).workflow.triggers, codes(text)) == ((), ["trigger_left_out"])
    assert convert(graph("t>a u>a", t=TRIGGER, u=NIGHTLY, a=AGENT)).workflow.triggers


def test_an_agent_is_asked_for_all_that_is_tested_before_the_next_agent():
    tests = {
        key: ("condition", {"field": key, "value": value})
        for key, value in {"urgent": False, "count": 0, "area": "ui"}.items()
    }
    edges = "a>r r>urgent urgent>count:Yes urgent>b:No count>b:Yes b>area"
    workflow = convert(graph(edges, a=AGENT, r=REVIEW, b=AGENT, **tests)).workflow

    asked = [[(each.key, each.type) for each in workflow.node(key).outputs] for key in "ab"]
    assert asked == [[("urgent", "boolean"), ("count", "number")], [("area", "text")]]


def test_a_graph_with_a_node_to_mend_opens_as_a_draft(client, contributor, project, checkout):
    foreign = ("agent-task", {"tool": "knowledge.search", "params": {"pattern": "<b>"}})
    text = graph("t>a a>r", {"name": "Default", "kind": "x"}, t=TRIGGER, a=foreign, r=REVIEW)
    client.force_login(contributor)
    url = f"/projects/{project.pk}/workflows/-/import/"

    def upload(text):
        return client.post(url, {"file": SimpleUploadedFile("g.json", text.encode())}, follow=True)

    page = upload(text)

    draft = contributor.drafts.get()
    assert page.redirect_chain == [(draft.get_absolute_url(), 302)]
    assert "The nearest is search_memory, which only an agent can use" in page.text
    assert [(each.code, each.node_id) for each in draft.loaded.errors] == [("unknown_tool", "a")]
    assert (draft.loaded.declared_id, draft.workflow_id) == ("default-2", "")
    assert "unknown key 'kind'" in draft.text
    assert load(draft.text.replace("knowledge.search", "search_files")).workflow
    assert not (checkout.path / ".agentweaver/workflows").exists()
    # A draft would hide that the node was dropped.
    assert "was not imported" in upload(text.replace("human-review", "delay")).text


def test_the_root_and_the_layout():
    text = graph("", {"isTemplate": True, "status": "paused"}, a=AGENT)
    text = text.replace('"data"', '"position": {"x": 0, "y": 0}, "data"')
    workflow = convert(text).workflow

    assert (workflow.id, workflow.template, workflow.active) == ("draft-review", True, False)
    assert codes(text) == ["layout_left_out"]


def test_a_workflow_of_ours_in_json_is_not_taken_for_one():
    move = {"id": "a", "type": "action", "params": {"source": "a", "data": "b"}}

    assert is_flow(WHOLE)
    assert not is_flow(json.dumps({"id": "a", "start": "a", "nodes": [move]}))
    assert not is_flow(json.dumps({"id": "a", "nodes": [move], "edges": [{"from": "a"}]}))
