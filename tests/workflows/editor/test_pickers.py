import pytest

from projects.llm.providers.selection import default_model_name
from tests.workflows.sources import graph
from workflows.editor.actions import retype

SKILL = "---\nname: {}\ndescription: How we write.\ntags: [prose]\n---\nBe brief.\n"
INPUTS = "inputs: [{key: topic, required: true}, {key: tone, type: select, options: [dry, warm]}]\n"
NODES = {
    "first": "prompt, skills: [Voice, gone], outputs: [{key: areas, type: list}]",
    "each": "fan_out, for_each: '{{ areas }}'",
    "one": "prompt, outputs: [{key: found}]",
    "join": "fan_in",
    "call": "workflow, workflow: notes",
    "tests": "build_test",
    "done": "terminal",
}
EDGES = "first>each each>one one>join join>call call>tests tests>done:approved"


@pytest.fixture(autouse=True)
def sample(checkout, draft, contributor):
    notes = graph({"a": "prompt", "b": "terminal"}, "a>b").replace("sample", "notes") + INPUTS
    checkout.write(
        {
            ".agentweaver/skills/style/SKILL.md": SKILL.format("style"),
            ".agentweaver/skills/voice/SKILL.md": SKILL.format("voice"),
            ".agentweaver/workflows/notes.yaml": notes,
            ".agentweaver/settings.yml": "checks:\n  default: ['true']\n  quick: ['true']\n",
        }
    )
    retype(contributor, draft, draft.revision, graph(NODES, EDGES))


@pytest.fixture
def rows(do):
    def shown(node, part="node"):
        form = do("look", node=node).context["screen"].form(part)
        return {row.field.name: row for row in (*form.main_fields(), *form.option_fields())}

    return shown


def offered(row):
    return dict(row.field.field.choices)


def test_skills_are_ticked_and_the_draft_keeps_its_order_and_spelling(rows, do, draft):
    shown = rows("first")
    assert offered(shown["skills"]) == {
        "style": "style",
        "Voice": "voice",
        "gone": "gone (not found)",
    }
    assert offered(shown["skill_tags"]) == {"prose": "prose"}

    do("set_field", part="node", node="first", field="skills", value=["style", "Voice"])

    assert "skills: [Voice, style]" in draft.text


def test_check_sets_and_models_that_can_be_called_are_offered(rows, model, project):
    project.model = "anthropic:without-a-key"
    project.save()
    assert [*offered(rows("tests")["checks"])] == ["", "quick"]
    assert rows("first")["model"].suggestions == [default_model_name()]


def test_only_values_that_exist_by_then_are_offered(rows):
    always = ["task", "run_id", "date"]
    assert rows("first")["prompt"].references == always
    assert rows("each")["for_each"].references == ["areas", *always]
    assert rows("one")["declared_output_paths"].references == ["item", "areas", *always]
    assert rows("call", "params")["topic"].references == ["areas", "found", *always]
    assert rows("first")["label"].references == []


def test_what_would_stay_as_written_is_not_offered(rows, do):
    do("retype", text=graph({"a": "prompt", "b": "terminal"}, "a>b"))
    assert rows("a")["prompt"].references == ["date"]

    do("set_field", part="node", node="a", field="prompt", value="On {{ date }}.")
    assert rows("a")["prompt"].references == ["task", "run_id", "date"]


def test_a_called_workflow_is_picked_and_given_its_inputs(rows, do, draft):
    assert {"notes", "default"} <= offered(rows("call")["workflow"]).keys()
    assert rows("call", "params")["tone"].suggestions == ["dry", "warm"]

    do("set_field", part="params", node="call", field="topic", value="{{ task }}")

    assert draft.loaded.sketch.node("call").inputs == {"topic": "{{ task }}"}


@pytest.mark.parametrize(
    ("node", "field", "value", "read"),
    [
        ("each", "for_each", "a\r\nb", ("a", "b")),
        ("each", "for_each", "{{ task }}", ("{{ task }}",)),
        ("each", "max_items", "5", 5),
        ("each", "max_parallel", "2", 2),
        ("one", "overwrite", "on", True),
        ("one", "timeout", "10m", "10m"),
        ("tests", "retries", "2", 2),
        ("join", "min_successes", "1", 1),
        ("call", "workflow", "default", "default"),
    ],
)
def test_the_inspector_sets_each_field_of_a_loop_a_join_and_a_call(
    do, draft, node, field, value, read
):
    do("set_field", part="node", node=node, field=field, value=value)
    assert getattr(draft.loaded.sketch.node(node), field) == read
