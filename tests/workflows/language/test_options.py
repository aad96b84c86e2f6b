import pytest

from tests.workflows.sources import MINIMAL, only_error, only_warning, valid
from workflows.language import dump


def on_the_step(line):
    return MINIMAL.replace("type: prompt", f"type: prompt\n    {line}")


def test_a_node_wins_over_its_workflow_even_with_false_and_lists_add_up():
    workflow = valid(
        on_the_step("terse: No\n    guardrails: [b, a]\n    max_turns: 3")
        + "terse: true\nguardrails: a\nreasoning_effort: HIGH\nmax_turns: 9\n"
    )
    options = workflow.node("work").over(workflow)
    assert (options.terse, options.max_turns, options.reasoning_effort) == (False, 3, "high")
    assert (options.guardrails, options.compaction) == (("a", "b"), None)
    assert valid(dump(workflow)) == workflow


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("max_turns: 0", "from 1 to 1,000"),
        ("max_turns: 1001", "from 1 to 1,000"),
        ("terse: very", "true or false"),
        ("output_format: xml", "json"),
        ("guardrails: {a: b}", "each item on a line"),
    ],
)
def test_a_wrong_option_comes_with_its_remedy(line, remedy):
    assert remedy in only_error(on_the_step(line)).remedy


def test_an_option_where_no_agent_works_has_a_warning():
    text = MINIMAL.replace("type: terminal", "type: terminal\n    terse: true")
    assert only_warning(text).code == "unused_field"
