"""Steps as text for the clipboard: part of a workflow file, which any draft can take."""

import re
from dataclasses import replace

from projects.base import yaml
from projects.base.yaml import CannotEdit, Source
from projects.base.yaml.problems import quoted
from projects.base.yaml.reading import MAX_DOCUMENT_CHARACTERS
from workflows.editor.operations import graph, steps
from workflows.editor.operations.presets import Preset
from workflows.language import Node, Workflow, load
from workflows.language.context.references import given_by, keys_used_by
from workflows.language.dumping import workflow_data
from workflows.language.grammar import ROOT_FIELDS

MAX_PASTED = 32
PARTS = ("inputs", "nodes", "edges")
# The loader leaves such a value out, so the pasted step would silently lack it.
UNREADABLE = (
    "wrong_type",
    "too_long",
    "too_many",
    "invalid_character",
    "invalid_value",
    "invalid_path",
)
STARTS_AS_LIST = re.compile(r"\A(?:[ \t]*(?:#[^\n]*)?\r?\n)*[ \t]*- ")


def copied(workflow: Workflow, node: Node) -> str:
    """A step with the inputs that it uses. A fan_out brings its branches and their fan_in."""
    nodes = graph.with_its_fan(workflow, node)
    ids, used = {each.id for each in nodes}, {key for each in nodes for key in keys_used_by(each)}
    part = replace(
        workflow,
        nodes=tuple(nodes),
        edges=tuple(edge for edge in workflow.edges if {edge.source, edge.target} <= ids),
        inputs=tuple(each for each in workflow.inputs if each.key in used),
    )
    data = workflow_data(part)
    return yaml.dump({name: data[name] for name in PARTS if name in data})


def paste(source: Source, text: str, after: str = "", edge: int | None = None) -> str:
    """Add the steps as the palette would, and return the id of the first."""
    pasted, workflow = _read(text), graph.sketch_of(source)
    data = workflow_data(pasted)
    parts = {
        node.id: Preset(node.id, node.type, node.label, fields=fields, wanted_id=node.id)
        for node, fields in zip(pasted.nodes, data["nodes"], strict=True)
    }
    first = parts.pop(pasted.start if pasted.start in parts else pasted.nodes[0].id)
    ids = pasted.nodes_by_id.keys()
    edges = tuple(each for each in pasted.edges if {each.source, each.target} <= ids)
    preset = replace(first, followers=tuple(parts.values()), edges=edges)

    known = {each.key for each in workflow.inputs}
    known |= {path for node in workflow.nodes for path in given_by(node)}
    for record in data.get("inputs", ()):
        if record["key"] not in known:
            graph.require_below_limit(source, "inputs")
            source.add(("inputs",), record, order=ROOT_FIELDS)
    if after and graph.find_node(workflow, after).type == "terminal":
        after = ""
    elif fan_out := workflow.fan_out_of(after):
        after = fan_out.id
    return steps.place_step(source, preset, after, edge)


def _read(text: str) -> Workflow:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise CannotEdit(f"At most {MAX_DOCUMENT_CHARACTERS:,} characters can be pasted.")
    text = text.removeprefix("\ufeff")
    if STARTS_AS_LIST.match(text):
        text = f"nodes:\n{text}"
    loaded = load(text)
    pasted = loaded.sketch
    if pasted is None or not pasted.nodes:
        cause = f" {loaded.errors[0].message}" if pasted is None else ""
        raise CannotEdit(f"The clipboard holds no steps. Copy one, or YAML with 'nodes'.{cause}")
    count = Source(text).count(("nodes",))
    if count > MAX_PASTED:
        raise CannotEdit(
            f"At most {MAX_PASTED} steps can be pasted at once, and these are {count}."
        )
    if count > len(pasted.nodes):
        raise CannotEdit("Nothing was pasted. Each step needs an id of its own.")
    for problem in (*loaded.errors, *loaded.warnings):
        if problem.code in UNREADABLE or (problem.code == "unknown_key" and problem.node_id):
            raise CannotEdit(f"Nothing was pasted. {problem.message} {problem.remedy}")
    for node in (node for node in pasted.nodes if not node.type):
        raise CannotEdit(f"Nothing was pasted. {quoted(node.id)} has no known type.")
    return pasted
