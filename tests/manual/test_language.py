import re

import pytest

from tests.manual.pages import examples, page
from tests.workflows.sources import only_error, valid
from workflows.flows import convert
from workflows.language import describe_grammar, load
from workflows.language.context_grammar import INPUT_FIELDS, OUTPUT_FIELDS
from workflows.language.grammar import LIMIT_FIELDS, NODE_FIELDS, ROOT_FIELDS
from workflows.library.entries import built_in_templates, built_in_workflows
from workflows.skills.document import read_skill

MANUAL = page("workflows")
EXAMPLE, MODELINE, FOR_EACH, TRIGGERS = examples("workflows", "yaml")


def test_the_manuals_examples_load():
    assert len(valid(MODELINE + EXAMPLE + TRIGGERS).triggers) == 2


def test_the_manual_shows_a_real_error():
    error = only_error(EXAMPLE.replace("to: done", "to: dnoe"))
    assert f":{error.line}:{error.column}: error: {error.message} [{error.code}]" in MANUAL


def test_the_manual_names_every_node_type_condition_and_built_in():
    grammar = describe_grammar()
    names = [row["yaml_type"] for row in grammar["node_types"]]
    names += grammar["triggers"]["predicate_types"]
    names += [entry.id for entry in (*built_in_workflows(), *built_in_templates())]
    assert [name for name in names if f"`{name}`" not in MANUAL + page("grammar")] == []


@pytest.mark.parametrize("name", ["agents", "context", "gates"])
def test_the_workflow_that_opens_a_page_loads(name):
    assert valid(examples(name)[0]).nodes


def test_the_examples_of_a_flow_and_a_skill_have_no_problems():
    assert convert(examples("templates")[0]).problems == ()
    assert read_skill("migrations", examples("skills")[0].encode()).problems == ()


def test_the_manual_names_every_field():
    text = page("grammar")
    fields = {*ROOT_FIELDS, *NODE_FIELDS, *LIMIT_FIELDS, *INPUT_FIELDS, *OUTPUT_FIELDS} - {"steps"}
    assert [name for name in fields if not re.search(f"`{name}[`:]", text)] == []


def test_the_example_of_for_each_loads_without_a_warning():
    assert load(FOR_EACH).problems == ()
