from itertools import pairwise

import pytest

from tests.workflows.sources import graph, valid
from workflows.language import dump, load
from workflows.language.calls import expand, link, load_with_called, with_called, with_own_faults
from workflows.language.context.references import items_of
from workflows.language.durations import seconds_in

DAILY = "trigger: {type: schedule, interval: daily, time_of_day: '3:00'}\n"
HOURLY = "trigger: {type: schedule, cron: '0 * * * *'}\n"


def repeating(out="for_each: [a, b]", each="", join="", after="prompt"):
    nodes = {"out": f"fan_out, {out}", "each": f"prompt, {each}", "join": f"fan_in, {join}"}
    edges = "out>each each>join join>after after>done"
    return graph(nodes | {"after": after, "done": "terminal"}, edges)


def writing(path, more=""):
    return f"declared_output_paths: ['{path}'], {more}"


def codes(text):
    return [problem.code for problem in load(text).problems]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (repeating(out=""), ["invalid_fan"]),
        (repeating(out="for_each: [a, b], max_items: 1"), ["invalid_fan"]),
        (repeating(join="min_successes: 3"), ["invalid_fan"]),
        (repeating(out="for_each: '{{ names }}'"), ["unknown_reference"]),
        (repeating(each=writing("a.md", "overwrite: true")), ["overlapping_outputs"]),
        (repeating(each=writing("a.md", "overwrite: true"), join="min_successes: 1"), []),
        (repeating(each=writing("{{ itme }}{{ item }}", "overwrite: true")), ["unknown_reference"]),
        (repeating(each="prompt: '{{ item.name }}'"), []),
        (repeating(after="prompt, prompt: '{{ item }}'"), ["unknown_reference"]),
        (repeating(each="outputs: [{key: n}]", after="prompt, prompt: '{{ n.0 }}'"), []),
        (repeating(each="timeout: 90"), ["invalid_value"]),
        (repeating(each="timeout: 25h"), ["invalid_value"]),
    ],
)
def test_what_a_fan_may_say(text, expected):
    assert codes(text) == expected


@pytest.mark.parametrize(
    ("branch", "trigger", "runs_again"),
    [
        (writing("{{ item }}.md"), "", False),
        (writing("{{ item }}.md", "overwrite: true"), HOURLY, True),
        (writing("{{ item }}.md"), "land: false\n", True),
        (writing("{{ date }}/{{ item }}.md"), DAILY, True),
        (writing("{{ date }}/{{ item }}.md"), HOURLY, False),
        (writing("{{ date }}/{{ item }}.md"), "", False),
        (writing("{{ topic }}/{{ item }}.md"), "inputs: [{key: topic}]\n", True),
        (writing("{{ run_id }}/{{ item }}.md"), HOURLY, True),
    ],
)
def test_a_fan_that_will_fail_on_its_own_files_is_warned_of(branch, trigger, runs_again):
    assert codes(repeating(each=branch) + trigger) == ([] if runs_again else ["fan_runs_once"])


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("10 Min", 600), ("1h30m", 5400), ("2 hours", 7200), ("5", None), ("1.5h", None)],
)
def test_lengths_of_time(text, seconds):
    assert seconds_in(text) == seconds


def named(name, nodes, edges, more=""):
    return graph(nodes | {"done": "terminal"}, edges).replace("sample", name) + more


def calling(name, *others, more=""):
    nodes = {f"c{n}": f"workflow, workflow: {other}" for n, other in enumerate(others)}
    ids = [*nodes, "done"]
    return named(name, nodes, " ".join(f"{a}>{b}" for a, b in pairwise(ids)), more)


def linked(text, *others):
    return link(load(text), {each.declared_id: each for each in map(load, others)}.get)


LEAF = named("leaf", {"work": "prompt"}, "work>done", "model: big\nguardrails: [a]\n")


def test_calls_within_calls_become_one_graph_and_survive_pinning():
    text = calling("top", "mid", "leaf")
    workflow = linked(text, calling("mid", "leaf"), LEAF).workflow

    whole = expand(workflow)

    path = ["c0", "c0/c0", "c0/c0/work", "c1", "c1/work", "done"]
    assert [node.id for node in whole.success_path()] == [node.id for node in whole.nodes] == path
    assert [call.id for call in whole.calls_around("c0/c0/work")] == ["c0", "c0/c0"]
    assert (whole.node("c1/work").model, whole.node("c1/work").guardrails) == ("big", ("a",))
    assert expand(load_with_called(with_called(text, workflow), load).workflow) == whole
    assert valid(dump(workflow)) == valid(text)


def test_an_error_edge_to_an_end_stays_a_failure():
    nodes = {"act": "action, tool: list_files"}
    whole = expand(
        linked(calling("top", "x"), named("x", nodes, "act>done act>done:error")).workflow
    )

    assert [whole.follow("c0/act", verdict).id for verdict in ("pass", "error")] == [
        "done",
        "c0/done",
    ]


@pytest.mark.parametrize(
    ("others", "code"),
    [
        ([LEAF + "active: false\n"], "workflow_not_callable"),
        ([LEAF + "credential: theirs\n"], "workflow_not_callable"),
        ([LEAF + "inputs: [{key: a, required: true}]\n"], "invalid_inputs"),
        (
            [LEAF.replace("work}", "wrok}").replace("start: work", "start: x")],
            "workflow_not_callable",
        ),
        ([calling(a, b) for a, b in pairwise(["leaf", *"abcde"])], "too_many"),
        (
            [calling("leaf", *["a"] * 100), calling("a", *["b"] * 100), LEAF.replace("leaf", "b")],
            "too_many",
        ),
    ],
)
def test_what_cannot_be_called(others, code):
    assert [error.code for error in linked(calling("top", "leaf"), *others).errors] == [code]


@pytest.mark.parametrize("field", ["timeout: 30", "retries: often", "inputs: [a]"])
def test_a_pin_from_before_a_field_was_known_still_loads(field):
    text = graph({"work": f"prompt, {field}", "done": "terminal"}, "work>done")

    assert load(text).workflow is None
    assert load(text, is_pinned=True).workflow.node("work").retries == 0


def test_retries_have_no_effect_on_a_type_that_does_not_take_them():
    loaded = load(graph({"pr": "open_pull_request, retries: 2", "done": "terminal"}, "pr>done"))

    assert (loaded.warnings[0].code, loaded.workflow.node("pr").retries) == ("unused_field", 0)


def test_every_item_of_a_json_list_can_be_stored():
    assert items_of('[NaN, 1e999, 1.5, "a\\u0000"]') == ["NaN", "1e999", 1.5, "a\ufffd"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [("absent", []), ("leaf, inputs: {a: b}", ["invalid_inputs"]), ("top", ["workflow_cycle"])],
)
def test_a_file_by_itself_answers_only_for_its_own_faults(call, expected):
    checked = with_own_faults(load(calling("top", call)), {"leaf": load(LEAF)}.get)

    assert [error.code for error in checked.errors] == expected
