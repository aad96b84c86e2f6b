import pytest

from tests.workflows.sources import MINIMAL, graph, only_error, only_warning, valid
from workflows.language import Node, Stage, load


def with_step(fields):
    return graph({"a": "prompt", "step": fields, "done": "terminal"}, "a>step step>done")


def test_absent_fields_take_their_defaults():
    workflow = valid(MINIMAL)
    assert workflow.land
    assert workflow.node("work") == Node("work", "prompt", label="work")


def test_a_workflow_can_decline_to_land_and_a_terminal_can_state_its_outcome():
    workflow = valid(MINIMAL.replace("terminal", "terminal\n    outcome: Failed") + "land: no\n")
    assert (workflow.land, workflow.node("done").outcome) == (False, "failed")


@pytest.mark.parametrize(
    ("fields", "runtime_kind"),
    [
        ("prompt", "agent"),
        ("Peer Review", "peer-review"),
        ("build-test", "peer-review"),
        ("open_pull_request", "open-pull-request"),
        ("coordinator_composed, prompt: Plan it", "coordinator-composed"),
        ("check, gate_kind: Human_Review, branches: [' Approved ']", "human-review"),
        ("rai", "rai"),
        ("duck", "rubberduck"),
        ("merge", "merge"),
        ("scribe", "scribe"),
    ],
)
def test_each_type_in_any_spelling_has_its_runtime_kind(fields, runtime_kind):
    assert valid(with_step(fields)).node("step").runtime_kind == runtime_kind


@pytest.mark.parametrize(("role", "role_id"), [("agent", ""), ("Review", ""), ("editor", "editor")])
def test_a_lane_label_is_not_a_role(role, role_id):
    assert valid(with_step(f"prompt, role: {role}")).node("step").role_id == role_id


@pytest.mark.parametrize(
    ("fields", "code", "advice"),
    [
        ("serial, steps: [a]", "unsupported_node_type", "edges"),
        ("publish", "unsupported_capability", "open_pull_request"),
        ("promt", "invalid_value", "'prompt'"),
        ("~", "missing_field", "peer_review"),
        ("check, branches: [pass]", "missing_field", "rubberduck"),
        ("check, gate_kind: rai", "missing_field", "verdicts"),
        ("check, gate_kind: rai, branches: []", "missing_field", "at least one"),
        ("check, gate_kind: rai, branches: review", "wrong_type", "'- '"),
        ("coordinator_composed", "missing_field", "what this step is to do"),
        ("coordinator_composed, prompt: x, steps: [a]", "forbidden_field", "Remove"),
        ("prompt, prompt: {a: b}", "wrong_type", "quotes"),
        ("prompt, independent: maybe", "invalid_value", "true or false"),
        ('prompt, label: "a\\nb"', "invalid_value", "line break"),
        ("peer_review, target: ghost", "unknown_node", "Add that node"),
    ],
)
def test_a_faulty_node_gives_one_error_on_its_line(fields, code, advice):
    error = only_error(with_step(fields))
    assert (error.code, error.line, error.node_id) == (code, 6, "step")
    assert advice in error.remedy


@pytest.mark.parametrize(("field", "limit"), [("prompt", 16_384), ("charter", 8_192)])
def test_long_text_is_taken_up_to_its_limit(field, limit):
    valid(with_step(f"prompt, {field}: {'x' * limit}"))
    assert only_error(with_step(f"prompt, {field}: {'x' * (limit + 1)}")).code == "too_long"


def test_a_workflow_has_at_most_128_nodes():
    def chain(length):
        nodes = {f"n{n}": "prompt" for n in range(length - 1)} | {f"n{length - 1}": "terminal"}
        return graph(nodes, " ".join(f"n{n}>n{n + 1}" for n in range(length - 1)))

    assert len(valid(chain(128)).nodes) == 128
    assert only_error(chain(129)).code == "too_many"


@pytest.mark.parametrize("path", ["/etc/x", "../x", "a/../../x", "a/*.md", "a/", ".git/x", "C:x"])
def test_a_declared_output_is_one_file_inside_the_repository(path):
    error = only_error(with_step(f"prompt, declared_output_paths: ['{path}']"))
    assert error.code == "invalid_path"


def test_declared_outputs_are_normalised():
    node = valid(with_step(r"prompt, declared_output_paths: ['.\notes\a.md']")).node("step")
    assert node.declared_output_paths == ("notes/a.md",)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ("build_test, prompt: Run it", "unused_field"),
        ("peer_review, target: a", "unused_field"),
        ("open_pull_request, title: '{runid} on {worktree_branch}'", "unknown_placeholder"),
    ],
)
def test_a_field_that_will_not_do_what_it_seems_to_warns(fields, code):
    assert only_warning(with_step(fields)).code == code


@pytest.mark.parametrize(
    ("node_id", "gate_kind"),
    [("RAI", "rai"), ("review", "human-review"), ("rubber_duck", "rubberduck")],
)
def test_an_older_check_takes_its_gate_kind_from_its_id(node_id, gate_kind):
    verdict = "approved" if gate_kind == "human-review" else "pass"
    nodes = {node_id: f"check, branches: [{verdict}]", "done": "terminal"}
    text = graph(nodes, f"{node_id}>done:{verdict}")
    assert only_warning(text).code == "legacy_gate_kind"
    assert load(text).workflow.node(node_id).gate_kind == gate_kind


def test_a_repeated_node_id_names_both_lines():
    error = only_error(MINIMAL.replace("edges:", "  - {id: work, type: prompt}\nedges:"))
    assert "line 5 and again on line 9" in error.message


def test_a_workflow_id_cannot_be_a_path():
    assert only_error(MINIMAL.replace("id: tidy", "id: ../tidy")).code == "invalid_value"


def test_stages_are_read_with_their_order():
    stages = "stages: [{id: a, label: A}, {id: b, label: B, order: 2}]"
    assert valid(MINIMAL + stages).stages == (Stage("a", "A"), Stage("b", "B", 2))
    assert only_error(MINIMAL + stages.replace("2", "two")).code == "invalid_value"
