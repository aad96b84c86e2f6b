"""Whatever a workflow or a flow holds, it is read or refused with a line and a remedy."""

import json
import re
from contextlib import suppress
from pathlib import Path

from hypothesis import note

from projects.base.yaml import CannotEdit, Source
from tests.support import flows as samples
from tests.support.damage import MARKS, VALUES, damaged, fuzzed
from tests.workflows.test_graphs import WHOLE as GRAPH
from workflows import flows
from workflows.editor.operations import graph, schedule, steps
from workflows.editor.operations.presets import PRESETS
from workflows.language import Edge, dump, load
from workflows.language.grammar import EDGE_FIELDS, NODE_FIELDS, ROOT_FIELDS
from workflows.layout import lay_out
from workflows.library.entries import built_in_templates, built_in_workflows

MANUAL = "".join(
    (Path(__file__).parents[2] / f"docs/{page}.md").read_text()
    for page in ("agents", "context", "gates", "workflows")
)
BLOCKS = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
WHOLE = [block for block in BLOCKS if load(block).workflow]
WORKFLOWS = [
    *(entry.text for entry in (*built_in_workflows(), *built_in_templates())),
    *WHOLE * 2,
    *[WHOLE[-1] + block for block in BLOCKS if block.startswith("triggers:")] * 4,
]
KEYS = [*ROOT_FIELDS, *NODE_FIELDS, *EDGE_FIELDS]
FLOWS = [
    samples.flow(samples.PLAN, samples.SIGN, samples.BUILD, samples.CHECK, samples.SHIP),
    samples.flow(
        samples.step("analyze", variant="reproduce", title="Look", instructions="Closely."),
        *(samples.BUILD, samples.CHECK, samples.REVIEW),
        description="Fixes a bug.",
        limits={"reviewRounds": 2},
    ),
]


def assert_read_or_explained(loaded, text):
    assert (loaded.workflow is None) == bool(loaded.errors)
    for problem in loaded.problems:
        assert 1 <= problem.line <= len(text.splitlines()) + 2
        assert problem.remedy
        assert len(json.dumps(problem.as_json(), ensure_ascii=False).encode()) < 4000
    if loaded.workflow:
        assert load(dump(loaded.workflow)).workflow == loaded.workflow
        assert "\\x00" not in repr(loaded.workflow), "PostgreSQL could not store this."


@fuzzed(examples=150)
def test_a_damaged_workflow_is_read_or_explained_and_what_was_read_can_be_drawn(random):
    text = damaged(random, WORKFLOWS, KEYS)

    loaded = load(text.encode())

    assert_read_or_explained(loaded, text)
    if loaded.workflow:
        assert len(lay_out(loaded.workflow).cards) == len(loaded.workflow.nodes)


@fuzzed(examples=150)
def test_a_damaged_flow_is_converted_or_explained(random):
    text = damaged(random, FLOWS, ["title", "instructions", "limits", "variant"])

    assert_read_or_explained(flows.convert(text.encode(), ["default"]), text)


@fuzzed(examples=150)
def test_a_damaged_graph_is_converted_or_explained(random):
    text = damaged(random, [GRAPH], ["label", "cron", "event", "value", "params", "status"])

    assert_read_or_explained(flows.convert(text.encode()), text)


@fuzzed(examples=60)
def test_an_edit_of_a_damaged_workflow_is_made_or_refused(random):
    try:
        source = Source(damaged(random, WORKFLOWS, KEYS))
    except CannotEdit:
        return
    for _ in range(3):
        with suppress(CannotEdit):
            edit(random, source)
        assert Source(source.text).data == source.data


def edit(random, source):
    ids = [*graph.node_ids(source), "absent"]
    node, other, index = random.choice(ids), random.choice(ids), random.randrange(12)
    typed = "".join(random.choices([*VALUES, *MARKS], k=2))
    preset = random.choice(list(PRESETS.values()))
    operation, *arguments = random.choice(
        [
            (graph.set_workflow_field, random.choice(["name", "description"]), typed),
            (graph.set_node_field, node, random.choice(["label", "prompt", "id"]), typed),
            (graph.set_node_field, node, "gate_kind", random.choice(["rai", "human-review"])),
            (graph.set_node_field, node, "writes", [typed, other]),
            (graph.set_edge_field, index, "when", typed),
            (graph.connect, Edge(node, other)),
            (graph.delete_node, node),
            (graph.delete_edge, index),
            (steps.add_step, preset, node),
            (steps.add_next_step, preset, node),
            (steps.insert_step, preset, index),
            (schedule.add_schedule,),
            (schedule.set_schedule_field, random.choice(["interval", "cron"]), typed),
            (schedule.remove_schedule,),
        ]
    )
    note(f"{operation.__name__}{tuple(arguments)!r}")
    operation(source, *arguments)
