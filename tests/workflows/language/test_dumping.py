from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workflows.sources import MINIMAL, graph, valid
from workflows.language import Stage, dump, load

AWKWARD = ["null", "~", "no", "15:00", "<<", "a: b", " #", "*a", "!", "\n", "\r", "\t", "\u2028"]
texts = (
    st.lists(st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cc", "Cs"])))
    .map("".join)
    .filter(str.strip)
)


def test_a_canonical_file_is_written_as_it_was():
    assert dump(valid(MINIMAL)) == MINIMAL


@settings(max_examples=60)
@given(texts)
def test_any_prompt_survives_a_round_trip(text):
    workflow = valid(MINIMAL)
    work, done = workflow.nodes
    workflow = replace(workflow, nodes=(replace(work, prompt=text), done))
    assert valid(dump(workflow)) == workflow


def test_fields_that_are_not_text_survive_a_round_trip():
    nodes = {"pr": "open_pull_request, draft: yes, title: '{run_id}'", "done": "terminal"}
    workflow = replace(valid(graph(nodes, "pr>done")), land=False, stages=(Stage("a", "A", -1),))
    assert valid(dump(workflow)) == workflow


def test_an_inferred_gate_kind_is_written_out():
    text = graph({"review": "check, branches: [approved]", "z": "terminal"}, "review>z:approved")
    assert valid(dump(load(text).workflow)).node("review").gate_kind == "human-review"
