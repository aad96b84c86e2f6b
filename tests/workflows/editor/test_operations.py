from difflib import ndiff

import pytest

from projects.base.yaml import CannotEdit, Source, retyped
from tests.workflows.sources import MINIMAL, valid
from tests.workflows.sources import graph as drawn
from workflows.editor.merging import merged
from workflows.editor.operations import graph, schedule, steps
from workflows.editor.operations.presets import PRESETS
from workflows.language import Edge, load
from workflows.library.entries import built_in_workflows

BUILT_INS = {entry.id: entry.text for entry in built_in_workflows()}
SHARED = """\
id: shared
name: Shared
start: &first one
nodes:
  - &base { id: *first, type: prompt, charter: Be brief. }
  - { <<: *base, id: two, prompt: &ask Look closely. }
  - { id: three, type: prompt, prompt: *ask }
edges:
  - { from: *first, to: two }
"""
EVENT = "trigger:\n  # On new issues\n  type: event\n  event_name: github.issues.opened\n"


def edited(text, operation, *arguments):
    source = Source(text)
    operation(source, *arguments)
    return source.text


def changes(before, after):
    lines = ndiff(before.splitlines(), after.splitlines())
    return [line for line in lines if line[0] in "+-"]


def links(text):
    return {(edge.source, edge.when, edge.target) for edge in load(text).sketch.edges}


@pytest.mark.parametrize(
    ("written", "value", "expected"),
    [
        ("name: Old  # why", "New", "name: New  # why"),
        ("name: 'Old'", "It's", "name: 'It''s'"),
        ('Name:   "Old"', "New", 'Name:   "New"'),
        ("name: Old", "no", 'name: "no"'),
        ("name: Old", "a: b", 'name: "a: b"'),
        ("name:  # later", "New", "name: New  # later"),
        ("name: !!str Old", "New", "name: !!str New"),
        ("name:\n  - wrong\n  - type", "New", "name: New"),
        ("name: Old  # why", "a\nb", "name: |  # why\n  a\n  b"),
        ("name: |-  # why\n    a\n    b", "a\nc", "name: |-  # why\n    a\n    c"),
        ("name: >-\n  one two\n  three", "one 2 three", "name: >-\n  one 2\n  three"),
        ("name: one two\n  three", "one two 3", "name: one two\n  3"),
    ],
)
def test_a_new_value_is_written_in_the_manner_of_the_old(written, value, expected):
    after = edited(f"{written}\nid: x\n", graph.set_workflow_field, "name", value)
    assert after == f"{expected}\nid: x\n"


@pytest.mark.parametrize("text", BUILT_INS.values(), ids=BUILT_INS)
def test_one_word_changed_in_a_long_text_is_one_line_changed(text):
    workflow = valid(text)
    node = next(node for node in workflow.nodes if node.prompt)
    prompt, description = (t.replace(" ", " very ", 1) for t in (node.prompt, workflow.description))
    assert (
        len(changes(text, edited(text, graph.set_workflow_field, "description", description))) == 2
    )
    assert (
        len(changes(text, edited(text, graph.set_node_field, node.id, "prompt", prompt.strip())))
        == 2
    )


def test_a_new_key_goes_where_the_grammar_has_it():
    after = edited(MINIMAL, graph.set_workflow_field, "description", "Tidies.")
    assert after.splitlines()[1:3] == ["name: Tidy up", "description: Tidies."]


def test_landing_is_written_only_when_it_is_off():
    off = edited(MINIMAL, graph.set_workflow_field, "land", False)
    assert valid(off).land is False
    assert edited(off, graph.set_workflow_field, "land", True) == MINIMAL


def test_a_rename_reaches_the_start_the_edges_and_the_join():
    after = edited(BUILT_INS["pm-discovery"], graph.rename_node, "discovery-fan-out", "begin")
    assert after == BUILT_INS["pm-discovery"].replace("discovery-fan-out", "begin")


def test_a_gate_that_took_its_kind_from_its_id_keeps_it_when_renamed():
    text = MINIMAL.replace("nodes:\n", "nodes:\n  - {id: rai, type: check, branches: [review]}\n")
    after = edited(text, graph.rename_node, "rai", "guard")
    assert load(after).sketch.node("guard").gate_kind == "rai"


def test_another_kind_of_gate_gets_its_own_words_for_the_same_routes():
    text = edited(MINIMAL, steps.add_next_step, PRESETS["rubberduck"], "work")
    after = valid(edited(text, graph.set_node_field, "rubber-duck", "gate_kind", "human-review"))
    assert after.node("rubber-duck").branches == ("approved", "request-changes")
    assert after.verdicts("rubber-duck") == ("approved", "request-changes")


def test_deleting_the_start_hands_it_to_the_next_step():
    after = edited(MINIMAL, graph.delete_node, "work")
    assert after.endswith("start: done\nnodes:\n  - id: done\n    type: terminal\nedges: []\n")


@pytest.mark.parametrize(
    ("edges", "moved"),
    [
        ("a>gone gone>b b>gate gate>gone:fail", ("gate", "fail", "b")),
        ("a>b b>gone gone>gate gate>gone:fail", ("gate", "fail", "b")),
        ("a>b b>gate gate>gone:fail gone>gate", ("gate", "fail", "b")),
        ("a>gone gone>gate gate>gone:fail gate>b:pass b>end", ("gate", "fail", "a")),
        ("a>if if>gate:yes if>gone:no gone>b b>gate gate>a:fail", ("if", "no", "b")),
    ],
)
def test_edges_to_a_deleted_step_move_to_the_one_that_takes_its_place(edges, moved):
    nodes = {"a": "prompt", "gone": "prompt", "b": "prompt", "gate": "peer_review"}
    nodes |= {"if": "condition, key: task"} if "if>" in edges else {}
    edges += "" if ">end" in edges else " gate>end:pass"
    after = edited(drawn({**nodes, "end": "terminal"}, edges), graph.delete_node, "gone")
    assert moved in links(after)
    valid(after)


def test_a_workflow_can_be_emptied_and_built_again():
    source = Source(MINIMAL)
    for node_id in ["done", "work"]:
        graph.delete_node(source, node_id)
    steps.add_next_step(source, PRESETS["terminal"], steps.add_step(source, PRESETS["prompt"]))
    assert valid(source.text).start == "agent-step"


def test_every_branch_from_the_palette_has_a_file_that_a_later_run_may_replace():
    source = Source(MINIMAL)
    steps.add_next_step(source, PRESETS["prompt"], steps.insert_step(source, PRESETS["fan_out"], 0))
    workflow = valid(source.text)
    branches = workflow.branches_of(workflow.node("fan-out"))
    assert [(len(each.declared_output_paths), each.overwrite) for each in branches] == [
        (1, True)
    ] * 3


@pytest.mark.parametrize("key", ["fan_out", "for_each"])
def test_a_fan_goes_as_it_came_whole(key):
    source = Source(MINIMAL)
    graph.delete_node(source, steps.insert_step(source, PRESETS[key], 0))
    assert valid(source.text) == valid(MINIMAL)


def test_connecting_a_verdict_again_moves_its_edge():
    text = edited(MINIMAL, steps.add_step, PRESETS["terminal"])
    assert links(edited(text, graph.connect, Edge("work", "end"))) == {("work", "", "end")}


@pytest.mark.parametrize("key", sorted(PRESETS.keys() - {"fan_in", "terminal"}))
def test_a_step_put_into_the_flow_leaves_the_workflow_valid(key):
    assert len(valid(edited(MINIMAL, steps.insert_step, PRESETS[key], 0)).nodes) > 2


def test_a_gate_after_a_fan_sends_rework_to_the_step_before_the_fan():
    source = Source(MINIMAL)
    steps.add_next_step(source, PRESETS["fan_out"], "work")
    steps.add_next_step(source, PRESETS["prompt"].for_role("writer", "Writer"), "fan-out")
    steps.add_next_step(source, PRESETS["human-review"], "fan-in")
    workflow = valid(source.text)
    assert [edge.target for edge in workflow.edges_from("fan-out")][-1] == "writer"
    assert workflow.follow("human-review", "request-changes").id == "work"
    assert workflow.follow("human-review", "declined").outcome == "declined"


def test_a_schedule_joins_an_event_trigger_and_leaves_it_as_it_was():
    source = Source(MINIMAL + EVENT)
    schedule.add_schedule(source)
    schedule.set_schedule_field(source, "interval", "weekly")
    schedule.set_schedule_field(source, "time_of_day", "17:30")
    event, weekly = valid(source.text).triggers
    assert (weekly.day_of_week, weekly.time_of_day) == ("monday", "17:30")
    schedule.remove_schedule(source)
    assert valid(source.text).triggers == (event,)
    assert "# On new issues" in source.text


@pytest.mark.parametrize("interval", ["daily", "weekly", "monthly", "cron"])
def test_changing_the_interval_leaves_no_stray_field(interval):
    source = Source(MINIMAL)
    schedule.add_schedule(source)
    for each in ["cron", "monthly", "weekly", interval]:
        schedule.set_schedule_field(source, "interval", each)
    [trigger] = valid(source.text).triggers
    assert (trigger.interval or "cron") == interval


@pytest.mark.parametrize(
    ("operation", "arguments", "reason"),
    [
        (graph.set_node_field, ("two", "prompt", "Other"), "anchor '&ask'"),
        (graph.set_node_field, ("one", "charter", "Other"), "anchor '&base'"),
        (graph.set_node_field, ("two", "charter", ""), "anchor '&base'"),
        (graph.delete_node, ("two",), "anchor '&ask'"),
        (graph.rename_node, ("two", "three"), "already has the id"),
        (graph.rename_node, ("two", ""), "needs an id"),
        (graph.delete_node, ("four",), "no node 'four'"),
        (graph.delete_edge, (5,), "no longer has that edge"),
        (graph.set_node_field, ("three", "body", "x" * 262_144), "longer than 262,144"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_edit_that_cannot_be_made_safely_says_why(operation, arguments, reason):
    with pytest.raises(CannotEdit, match=reason):
        edited(SHARED, operation, *arguments)


def test_anchors_do_not_stand_in_the_way_of_edits_that_are_clear():
    source = Source(SHARED)
    graph.rename_node(source, "one", "first")
    graph.set_node_field(source, "three", "prompt", "Its own.")
    graph.set_node_field(source, "two", "charter", "Overridden.")
    workflow = load(source.text).sketch
    assert (workflow.start, workflow.edges[0].source) == ("first", "first")
    assert [node.prompt for node in workflow.nodes] == ["", "Look closely.", "Its own."]
    assert [node.charter for node in workflow.nodes] == ["Be brief.", "Overridden.", ""]


@pytest.mark.parametrize("text", ["", "a: [", "- a list", "id: a\nid: b"])
def test_text_that_does_not_read_as_one_mapping_is_left_to_the_yaml_tab(text):
    with pytest.raises(CannotEdit, match="Fix the YAML first"):
        Source(text)


def test_typed_text_takes_the_byte_order_mark_and_line_ends_of_the_draft():
    old = "\ufeffa: 1\r\nb: 2\nc: 3\r\n"
    assert retyped(old, "a: 1\nb: 2\nc: 3\n") == old
    assert retyped(old, "a: 1\nnew: 0\nb: 2\nc: 3") == "\ufeffa: 1\r\nnew: 0\r\nb: 2\nc: 3"


def test_two_edits_merge_unless_they_meet():
    assert merged("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n") == "A\nb\nC\n"
    assert merged("a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n") == "A\nb\nC\n"
    assert merged("a\nb\nc\n", "A\nb\nc\n", "x\nb\nc\n") is None
