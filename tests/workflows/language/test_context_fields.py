import pytest

from tests.workflows.sources import MINIMAL, graph, only_error, valid
from workflows.language import Input, Output, dump

FULL = """\
id: triage
name: Triage
inputs:
  - {key: area, type: select, options: [api, ui], default: api}
  - {key: depth, label: Depth, type: number, required: true, description: How far to look.}
start: plan
nodes:
  - id: plan
    type: prompt
    variant: plan
    brainstorm: true
    outputs:
      - {key: risky, type: boolean}
      - {key: files, type: list, optional: true}
  - {id: risk, type: condition, key: risky}
  - id: note
    type: action
    tool: write_file
    params: {path: "15:00", content: ""}
    save_as: written
  - {id: done, type: terminal}
edges:
  - {from: plan, to: risk}
  - {from: risk, to: note, when: Yes}
  - {from: risk, to: done, when: false}
  - {from: note, to: done}
"""


def test_every_field_is_read_and_survives_a_round_trip():
    workflow = valid(FULL)
    assert workflow.inputs[0] == Input("area", type="select", options=("api", "ui"), default="api")
    assert workflow.node("plan").outputs[1] == Output("files", "list", optional=True)
    assert workflow.node("note").params == {"path": "15:00", "content": ""}
    assert [workflow.follow("risk", word).id for word in ("yes", "no")] == ["note", "done"]
    assert valid(dump(workflow)) == workflow


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ("[{label: Topic}]", "has no 'key'"),
        ("[topic]", "must be a mapping"),
        ("[{key: two words}]", "cannot name a value"),
        ("[{key: task}]", "Every run already has"),
        ("[{key: a}, {key: a}]", "declared twice"),
        ("[{key: a, type: date}]", "cannot be 'date'"),
        ("[{key: a, type: select}]", "has no options"),
        ("[{key: a, options: [b]}]", "is not a select"),
        ("[{key: a, type: number, default: many}]", "must be a number"),
        ("[{key: a, type: url, default: 'javascript:alert(1)'}]", "http or https"),
        ("[{key: a, type: select, options: [b], default: c}]", "must be 'b'"),
    ],
)
def test_a_wrong_input_is_named(inputs, said):
    assert said in only_error(f"{MINIMAL}inputs: {inputs}\n").message


@pytest.mark.parametrize(
    ("node", "edges", "said"),
    [
        ("prompt, variant: guess", "a>z", "cannot be 'guess'"),
        ("prompt, brainstorm: true", "a>z", "only a plan has"),
        ("action", "a>z", "has no 'tool'"),
        ("action, tool: list_files, params: [a]", "a>z", "must be a mapping"),
        ("condition, key: task", "a>z:yes", "the verdict 'no'"),
        ("condition, key: task", "a>z:no", "the verdict 'yes'"),
        ("condition, key: task, operator: equals", "a>z:yes a>z:no", "has no 'value'"),
        ("condition, key: task, operator: exists, value: b", "a>z:yes a>z:no", "does not use"),
    ],
)
def test_a_wrong_node_is_named(node, edges, said):
    assert said in only_error(graph({"a": node, "z": "terminal"}, edges)).message
