import re
from pathlib import Path

from tests.workflows.sources import only_error, valid
from workflows.language import describe_grammar
from workflows.library import built_in_workflows

MANUAL = (Path(__file__).parents[2] / "docs" / "workflows.md").read_text(encoding="utf-8")
EXAMPLE, TRIGGERS = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


def test_the_manuals_examples_load():
    assert len(valid(EXAMPLE + TRIGGERS).triggers) == 2


def test_the_manual_shows_a_real_error():
    error = only_error(EXAMPLE.replace("to: done", "to: dnoe"))
    assert f":{error.line}:{error.column}: error: {error.message} [{error.code}]" in MANUAL


def test_the_manual_names_every_node_type_condition_and_built_in():
    grammar = describe_grammar()
    names = [row["yaml_type"] for row in grammar["node_types"]]
    names += grammar["triggers"]["predicate_types"] + [e.id for e in built_in_workflows()]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
