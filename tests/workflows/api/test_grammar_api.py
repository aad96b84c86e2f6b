import dataclasses
from itertools import product

from tests.workflows.sources import graph
from workflows.language import Node, describe_grammar, load

NODE_OF_KIND = {
    "agent": "prompt",
    "peer-review": "peer_review",
    "human-review": "human",
    "rubberduck": "duck",
    "coordinator-composed": "coordinator_composed, prompt: x",
}


def test_anyone_can_read_the_grammar(client):
    response = client.get("/api/workflows/grammar", HTTP_AUTHORIZATION="Bearer expired")
    grammar = response.json()
    assert response.status_code == 200
    assert grammar["root"]["required_fields"] == ["id", "name", "start", "nodes"]
    assert grammar["root"]["maximum_nodes"] == 128
    assert grammar["compatibility"]["check_gate_id_fallbacks"]["review"] == "human-review"
    assert {"or", "not", "has_label"} < set(grammar["triggers"]["predicate_types"])
    types = {row["yaml_type"]: row for row in grammar["node_types"]}
    assert types["build_test"]["api_type"] == "build-test"
    assert types["check"]["required_fields"] == ["id", "type", "gate_kind", "branches"]
    assert [name for name, row in types.items() if not row["authorable"]] == ["merge", "scribe"]


def test_the_published_transitions_are_exactly_those_that_load():
    grammar = describe_grammar()
    kinds = {kind for row in grammar["node_types"] for kind in row["runtime_kinds"]}
    published = {
        (row["from_kind"], row["to_kind"], when)
        for row in grammar["edge"]["transitions"]
        for when in row["when"] + [""] * row["unconditional"]
    }
    conditions, accepted = ["", *grammar["edge"]["meanings"]], set()
    for source, target in product(kinds, repeat=2):
        nodes = {"a": NODE_OF_KIND.get(source, source), "b": NODE_OF_KIND.get(target, target)}
        errors = load(graph(nodes, " ".join(f"a>b:{when}" for when in conditions))).errors
        refused = {error.transition.when for error in errors if error.transition}
        accepted |= {(source, target, when) for when in conditions if when not in refused}
    assert accepted == published


def test_the_model_holds_every_published_node_field_that_has_a_use():
    published = {field["name"] for field in describe_grammar()["node_fields"]["fields"]}
    assert published - {"steps"} == {field.name for field in dataclasses.fields(Node)} - {"origin"}
