import pytest

from projects.base.yaml import CannotEdit, Source
from tests.workflows.sources import MINIMAL, graph, valid
from workflows.editor.operations import clipboard, steps
from workflows.editor.operations.presets import PRESETS
from workflows.library.entries import built_in_workflows

BUG_FIX = next(entry for entry in built_in_workflows() if entry.id == "bug-fix").workflow


def pasted(text, into=MINIMAL, **where):
    source = Source(into)
    node_id = clipboard.paste(source, text, **where)
    return valid(source.text), node_id


def test_a_copy_follows_its_original_under_a_new_id(do, draft):
    do("set_field", part="node", node="work", field="prompt", value="Sweep: <all>\nof it.")
    text = do("copy", node="work").context["reply"].copied

    do("paste", node="work", text=text)

    workflow = valid(draft.text)
    assert [node.id for node in workflow.success_path()] == ["work", "work-2", "done"]
    assert workflow.node("work-2").label == "work 2"
    assert (
        workflow.node("work-2").prompt == workflow.node("work").prompt == "Sweep: <all>\nof it.\n"
    )


@pytest.mark.parametrize("node", BUG_FIX.success_path()[:-1], ids=lambda node: node.id)
def test_any_step_arrives_in_another_draft_with_its_fields_and_its_edges(node):
    workflow, node_id = pasted(clipboard.copied(BUG_FIX, node), edge=0)
    assert workflow.node(node_id) == node


@pytest.mark.parametrize("key", ["fan_out", "for_each"])
def test_a_fan_travels_whole(key):
    source = Source(MINIMAL)
    node_id = steps.insert_step(source, PRESETS[key], 0)
    original = valid(source.text)

    workflow, _ = pasted(clipboard.copied(original, original.node(node_id)), after="work")

    assert (workflow.nodes, {*workflow.edges}) == (original.nodes, {*original.edges})


def test_a_step_brings_the_inputs_that_it_reads():
    inputs = "inputs: [{key: topic, default: tides}, {key: unread}]\n"
    text = graph({"a": "prompt, prompt: 'On {{ topic }}'", "b": "terminal"}, "a>b") + inputs
    original = valid(text)
    copy = clipboard.copied(original, original.node("a"))

    assert pasted(copy, after="work")[0].inputs == original.inputs[:1]
    assert pasted(copy, text, after="a")[0].inputs == original.inputs


def test_nodes_copied_from_the_yaml_are_taken_as_people_save_them():
    workflow, _ = pasted("\ufeff  # Mine\r\n  - ID: ../x\r\n    Type: Prompt\r\n", after="work")
    assert [node.id for node in workflow.success_path()] == ["work", "x", "done"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no steps"),
        ("Dear Sir", "holds no steps"),
        ("nodes: [" * 100, "holds no steps"),
        ("nodes: !!python/object/apply:os.getpid []", "holds no steps"),
        ("x" * 262_145, "At most 262,144 characters"),
        ("".join(f"- {{id: n{n}, type: prompt}}\n" for n in range(33)), "At most 32 steps"),
        ("- {id: a, type: prompt}\n- {type: prompt}", "an id of its own"),
        ("- {id: a, type: serial}", "no known type"),
        ("- {id: a, type: prompt, writes: [../up]}", "not a pattern for files"),
        ("- {id: a, type: prompt, promt: Write.}", "promt"),
    ],
    ids=range(10),
)
def test_other_text_is_refused_with_the_cause(text, cause):
    with pytest.raises(CannotEdit, match=cause):
        pasted(text)
