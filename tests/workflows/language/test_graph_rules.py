import pytest

from tests.workflows.sources import error_codes, graph, only_error, only_warning, valid
from workflows.language import Meaning, load, meaning

REVIEWED = {"work": "prompt", "gate": "peer_review", "done": "terminal"}
FAN = {"out": "fan_out", "a": "prompt", "b": "prompt", "join": "fan_in", "done": "terminal"}
FAN_EDGES = "out>a out>b a>join b>join join>done"


def test_every_problem_is_reported_at_once_in_file_order():
    nodes = {
        "work": "serial",
        "ship": "publish",
        "gate": "check, gate_kind: human-review, branches: [approved, declined]",
        "spare": "prompt",
        "done": "terminal",
    }
    loaded = load(graph(nodes, "work>ship ship>gate gate>dnoe:approved spare>done"))
    assert [(error.line, error.code) for error in loaded.errors] == [
        (5, "unsupported_node_type"),
        (6, "unsupported_capability"),
        (7, "unrouted_verdict"),
        (8, "unreachable_node"),
        (13, "unknown_node"),
    ]


def test_a_misspelt_node_is_one_error_with_the_likely_name():
    error = only_error(graph(REVIEWED, "work>gaet gate>done:approved"))
    assert (error.line, error.column, error.remedy) == (9, 22, "Did you mean 'gate'?")


@pytest.mark.parametrize(
    ("edges", "code"),
    [
        ("work>gate:approved gate>done:pass", "unknown_verdict"),
        ("work>gate gate>done:aproved", "unknown_verdict"),
        ("work>gate gate>done:pass gate>done:fail", "invalid_transition"),
        ("work>gate gate>done:pass gate>work:declined", "invalid_transition"),
        ("work>gate gate>done:pass done>work", "invalid_transition"),
        ("work>gate gate>done:pass gate>work:pass", "ambiguous_edge"),
        ("work>gate work>done gate>done:pass", "ambiguous_edge"),
        ("work>gate gate>done:declined", "unrouted_verdict"),
        ("work>done gate>done:pass", "unreachable_node"),
        ("work>gate gate>work:pass gate>work:fail", "no_terminal"),
        ("work>gate gate>work", "endless_loop"),
        ("work>gate", "dead_end"),
        ("work>gate gate>elsewhere:pass", "unknown_node"),
    ],
)
def test_a_graph_that_cannot_run_gives_one_error(edges, code):
    assert only_error(graph(REVIEWED, edges)).code == code


def test_a_loop_without_a_gate_is_spelt_out():
    error = only_error(graph({"a": "prompt", "b": "prompt", "c": "prompt"}, "a>b b>c c>b"))
    assert "'b' -> 'c' -> 'b'" in error.message


def test_a_refused_transition_lists_the_verdicts_that_would_fit():
    issue = only_error(graph(REVIEWED, "work>gate gate>done:pass gate>done:fail")).transition
    assert (issue.source, issue.target, issue.when) == ("gate", "done", "fail")
    assert issue.alternatives == ("approved", "pass", "declined", "")


def test_a_check_cannot_declare_the_verdict_of_another_gate():
    nodes = {"gate": "check, gate_kind: rubberduck, branches: [pass, declined]", "done": "terminal"}
    assert only_error(graph(nodes, "gate>done:pass")).remedy == "Use pass or revise."


@pytest.mark.parametrize("first", ["peer_review", "build_test"])
def test_a_review_cannot_come_first(first):
    assert only_error(graph({"a": first, "z": "terminal"}, "a>z:approved")).code == "invalid_start"


def test_a_spare_terminal_only_warns():
    text = graph({"a": "prompt", "done": "terminal", "spare": "terminal"}, "a>done")
    assert only_warning(text).code == "unreachable_node"


def test_a_workflow_that_ends_only_by_declining_warns():
    text = graph(REVIEWED, "work>gate gate>work:approved gate>done:declined")
    assert only_warning(text).code == "never_succeeds"


def test_a_fan_may_be_followed_by_one_composed_stage():
    nodes = FAN | {"plan": "coordinator_composed, prompt: Plan it"}
    workflow = valid(graph(nodes, FAN_EDGES.replace("join>done", "join>plan plan>done")))
    assert [edge.target for edge in workflow.edges_from("out")] == ["a", "b"]


@pytest.mark.parametrize(
    ("nodes", "edges", "code"),
    [
        ({}, "out>a a>join join>b b>done", "invalid_fan"),
        ({}, "out>a out>b a>join b>done join>done", "invalid_fan"),
        ({"c": "prompt"}, "out>a out>b a>c c>join b>join join>done", "invalid_fan"),
        (
            {"g": "human"},
            "out>a out>b a>join b>join join>g g>done g>a:request-changes",
            "invalid_fan",
        ),
        ({"join": "prompt"}, FAN_EDGES, "invalid_fan"),
        ({"join": "fan_in, target: a"}, FAN_EDGES, "invalid_fan"),
        ({"join": "fan_in, branches: [a]"}, FAN_EDGES, "forbidden_field"),
        ({"b": "peer_review"}, FAN_EDGES, "invalid_transition"),
        ({"b": "coordinator_composed, prompt: x"}, FAN_EDGES, "invalid_transition"),
        ({}, FAN_EDGES.replace("out>a", "out>a:pass"), "unknown_verdict"),
        ({}, FAN_EDGES + " out>a", "ambiguous_edge"),
    ],
)
def test_a_malformed_fan_is_refused(nodes, edges, code):
    assert set(error_codes(graph(FAN | nodes, edges))) == {code}


@pytest.mark.parametrize(
    ("one", "other", "codes"),
    [
        ("notes.md", "NOTES.md", ["overlapping_outputs"]),
        ("out", "out/b.md", ["overlapping_outputs"]),
        ("out/a.md", "out", ["overlapping_outputs"]),
        ("out/a.md", "out/a.md.txt", []),
    ],
)
def test_branches_cannot_write_the_same_file(one, other, codes):
    writes = "prompt, declared_output_paths: [{}]".format
    assert error_codes(graph(FAN | {"a": writes(one), "b": writes(other)}, FAN_EDGES)) == codes


def test_there_is_one_composed_stage_and_it_leads_to_a_prompt_or_a_terminal():
    composed = "coordinator_composed, prompt: x"
    twice = {"a": composed, "b": "prompt", "c": composed, "z": "terminal"}
    assert only_error(graph(twice, "a>b b>c c>z")).code == "too_many"
    gated = {"a": composed, "g": "human", "z": "terminal"}
    assert only_error(graph(gated, "a>g g>z:approved")).code == "invalid_transition"


@pytest.mark.parametrize(
    ("edges", "verdict", "target"),
    [
        ("gate>done:pass gate>more:approved", "approved", "more"),
        ("gate>done:pass gate>more:fail", "approved", "done"),
        ("gate>done:pass gate>more:fail", "request-changes", "more"),
        ("gate>done:pass gate>more:fail", "", "done"),
        ("gate>done gate>more:pass", "approved", "more"),
        ("gate>done gate>more:pass", "", "done"),
        ("gate>done gate>more:fail", "approved", "done"),
        ("gate>more", "fail", None),
        ("gate>more", "declined", None),
        ("gate>more", "nonsense", None),
    ],
)
def test_a_verdict_follows_its_own_edge_then_its_meaning_then_the_plain_edge(
    edges, verdict, target
):
    workflow = valid(graph(REVIEWED | {"more": "prompt"}, f"work>gate more>done {edges}"))
    assert workflow.follow("gate", verdict) == (target and workflow.node(target))


def test_a_plain_turn_has_no_verdicts():
    workflow = valid(graph(REVIEWED, "work>gate gate>done:Pass gate>work:fail"))
    assert (workflow.verdicts("work"), workflow.verdicts("gate")) == ((), ("pass", "fail"))


def test_verdicts_that_end_a_run_mean_stop():
    assert meaning("declined") is meaning("safety-failed") is Meaning.STOP
    assert meaning("") is Meaning.PASS
