import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workflows.sources import graph, only_error, only_warning, valid
from workflows.language.context.commands import UnsafeReference, open_quote, quoted_for_shell
from workflows.language.context.conditions import holds

INPUTS = "inputs: [{key: topic}, {key: tone, type: select, options: [plain, warm]}]\n"


def after_a_plan(node):
    nodes = {"p": "prompt, variant: plan", "a": node, "s": "prompt, variant: spike"}
    ways = "a>s:yes a>s:no" if node.startswith("condition") else "a>s"
    return graph({**nodes, "z": "terminal"}, f"p>a {ways} s>z") + INPUTS


@pytest.mark.parametrize(
    ("node", "code"),
    [
        ("action, tool: read_fiel", "unknown_tool"),
        ("action, tool: record_memory", "unusable_tool"),
        ("action, tool: read_file", "missing_parameter"),
        ("action, tool: list_files, params: {folder: a}", "unknown_parameter"),
        ("action, tool: read_file, params: {path: a, start_line: 0}", "invalid_parameter"),
        ("action, tool: run_command, params: {command: ['{{ topic }}']}", "invalid_parameter"),
        ("action, tool: read_file, params: {path: '{{ topc }}'}", "unknown_reference"),
        ("action, tool: read_file, params: {path: '{{ plan.aproach }}'}", "unknown_reference"),
        ("action, tool: read_file, params: {path: '{{ topic.name }}'}", "unknown_reference"),
        ("action, tool: read_file, params: {path: '{{ note_path }}'}", "reference_too_early"),
        ("action, tool: run_command, params: {command: 'eval {{ topic }}'}", "unsafe_reference"),
        ("condition, key: mood", "unknown_reference"),
        ("condition, key: tone, value: cold", "invalid_value"),
        ("condition, key: topic, operator: less_than, value: few", "invalid_value"),
    ],
)
def test_what_can_be_known_to_be_wrong_is_an_error(node, code):
    assert only_error(after_a_plan(node)).code == code


def test_a_command_never_comes_from_the_context_by_its_name():
    text = graph({"a": "action, tool: run_command", "z": "terminal"}, "a>z")
    assert only_error(text + "inputs: [{key: command}]").code == "missing_parameter"


def test_an_unknown_name_in_a_prompt_is_a_warning_unless_it_is_plainly_another_syntax():
    warning = only_warning(after_a_plan("prompt, prompt: 'On {{topc}}'"))
    assert warning.remedy == "Did you mean 'topic'?"
    valid(after_a_plan(r"prompt, prompt: '${{ github.sha }} \{{ a }} {{ plan.waves.0 }} {b}'"))


@pytest.mark.parametrize(
    "before",
    [
        "a `",
        "cat <<E\n",
        "echo $((",
        'echo "$(',
        "a # ",
        "echo $",
        "a[",
        "echo ${a:-",
        "bash -lc ",
        "a \\",
    ],
)
def test_a_place_in_a_command_where_quotes_would_not_hold_is_refused(before):
    with pytest.raises(UnsafeReference):
        open_quote(before)


PIECES = [*"'\"\\ $`#;\n(){}*a", "$(", "\\\n"]


@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from(["", '"', "'", "\"it's ", "\\' ", "a \\\n  "]),
    st.lists(st.sampled_from(PIECES)).map("".join),
)
def test_a_real_shell_gives_any_value_back_unchanged(opening, value):
    before = f"# It's a comment.\nprintf %s {opening}"
    command = f"{before}{quoted_for_shell(before, f'<{value}>')}{open_quote(before)}"
    printed = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=True)
    assert printed.stdout.endswith(f"<{value}>")


@pytest.mark.parametrize(
    ("actual", "operator", "expected", "answer"),
    [
        ("false", "is_true", "", False),
        ([], "is_true", "", False),
        (0, "exists", "", True),
        (None, "not_equals", "a", True),
        (None, "less_than", "1", False),
        (True, "equals", "yes", True),
        (2, "equals", "2.0", True),
        ("1.10", "equals", "1.1", False),
        ("High\n", "equals", "high", True),
        (["docs/a"], "contains", "docs", False),
        ("Docs/a", "contains", "docs", True),
        ("10", "greater_than", "9", True),
    ],
)
def test_a_condition_reads_its_value_in_the_type_of_what_it_tests(
    actual, operator, expected, answer
):
    assert holds(operator, actual, expected) is answer
