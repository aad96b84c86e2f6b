"""Small workflow files for tests to vary."""

from workflows.language import load

MINIMAL = """\
id: tidy
name: Tidy up
start: work
nodes:
  - id: work
    type: prompt
  - id: done
    type: terminal
edges:
  - from: work
    to: done
"""

GATES = {
    "rai": "type: check, gate_kind: rai, branches: [review]",
    "human": "type: check, gate_kind: human-review, branches: [approved]",
    "duck": "type: check, gate_kind: rubberduck, branches: [pass]",
}


def graph(nodes, edges):
    """``graph({"a": "prompt"}, "a>b b>c:approved")``; it starts at the first node."""
    lines = ["id: sample", "name: Sample", f"start: {next(iter(nodes))}", "nodes:"]
    for node_id, fields in nodes.items():
        lines.append(f"  - {{id: {node_id}, {GATES.get(fields, f'type: {fields}')}}}")
    lines.append("edges:")
    for edge in edges.split():
        ends, _, when = edge.partition(":")
        source, target = ends.split(">")
        lines.append(f"  - {{from: {source}, to: {target}, when: '{when}'}}")
    return "\n".join(lines) + "\n"


def valid(text):
    loaded = load(text)
    assert loaded.problems == ()
    return loaded.workflow


def only_error(text):
    loaded = load(text)
    assert loaded.workflow is None
    assert len(loaded.errors) == 1, loaded.errors
    return loaded.errors[0]


def only_warning(text):
    loaded = load(text)
    assert loaded.workflow is not None, loaded.errors
    assert len(loaded.warnings) == 1, loaded.warnings
    return loaded.warnings[0]


def error_codes(text):
    return [error.code for error in load(text).errors]
