"""Reads a graph: the JSON nodes and edges of a canvas editor. What is not kept is reported."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from projects.base.yaml.problems import Abandoned, Report, either, quoted
from projects.base.yaml.reading import Mapping, Sequence, Value, fold
from workflows.flows.document import is_json, parse
from workflows.language.fields import Field, Kind, by_name
from workflows.language.grammar import NODE_FIELDS, ROOT_FIELDS
from workflows.language.model import Edge, Input, Written
from workflows.language.reading.declarations import read_inputs
from workflows.language.reading.records import Record, canonical, peek

TRIGGER_KINDS = ("manual", "event", "schedule", "webhook")
STATUSES = ("active", "draft", "paused", "inactive", "archived")
RECORD_TYPES = ("subject", "mission")
"""Inputs that pick a record of the other product."""

GRAPH_FIELDS = by_name(
    *(ROOT_FIELDS[name] for name in ("name", "description", "inputs", "nodes", "edges")),
    Field("isTemplate", Kind.BOOLEAN, "Whether it is a template."),
    Field("status", Kind.CHOICE, "Whether it can start.", choices=STATUSES),
    Field("triggerKind", Kind.CHOICE, "What starts it.", choices=TRIGGER_KINDS),
)
BOX_FIELDS = by_name(
    NODE_FIELDS["id"],
    Field("type", Kind.LINE, "What the node does.", required=True),
    Field("position", Kind.MAPPING, "Where it is drawn."),
    Field("data", Kind.MAPPING, "Its settings."),
)
EDGE_FIELDS = by_name(
    Field("id", Kind.LINE, "The edge's name."),
    Field("source", Kind.NODE_ID, "The node that it leaves.", required=True),
    Field("target", Kind.NODE_ID, "The node that it leads to.", required=True),
    Field("label", Kind.LINE, "Yes or No, after a condition."),
)
DATA_FIELDS = {
    "trigger": [
        Field("cron", Kind.LINE, "When a schedule fires."),
        Field("timezone", Kind.LINE, "The schedule's time zone."),
        Field("event", Kind.LINE, "The event's name."),
    ],
    "agent-task": [replace(NODE_FIELDS["tool"], required=True), NODE_FIELDS["params"]],
    "ai-task": [replace(NODE_FIELDS["prompt"], required=True), NODE_FIELDS["model"]],
    "human-review": [NODE_FIELDS["question"]],
    "condition": [
        replace(NODE_FIELDS["key"], required=True),
        NODE_FIELDS["operator"],
        NODE_FIELDS["value"],
    ],
}
OTHER_NAMES = {
    "agent-task": {"action": "tool"},
    "human-review": {"prompt": "question"},
    "condition": {"field": "key"},
}


@dataclass(frozen=True)
class Box(Written):
    """A node as the file has it. Its origin knows the lines of its data too."""

    id: str
    type: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Graph(Written):
    name: str
    description: str
    is_template: bool
    is_active: bool
    trigger_kind: str
    inputs: tuple[Input, ...]
    boxes: tuple[Box, ...]
    edges: tuple[Edge, ...]
    """``when`` is the label, as it was written."""


def is_graph(source: str | bytes) -> bool:
    """A workflow of ours may be JSON too, but it has a start, and none of these keys."""
    if is_json(source):
        with suppress(Abandoned):
            root = _entries(parse(source, Report()))
            parts = [*_items(root.get("nodes")), *_items(root.get("edges"))]
            keys = {*root, *(key for part in parts for key in _entries(part))}
            marks = {"data", "position", "source", "triggerkind", "istemplate"}
            return "nodes" in root and "start" not in root and bool(keys & marks)
    return False


def read_graph(document: Value, report: Report) -> Graph:
    root = Record(document, GRAPH_FIELDS, "The graph", report)
    if "inputs" in root.values:
        root.values["inputs"] = [_as_text(each, report) for each in root.values["inputs"]]
    nodes = root.values.get("nodes", ())
    if drawn := next((each for each in nodes if "position" in _entries(each)), None):
        message = "Positions, the ids of edges and a trigger's label are left out."
        report.warn(drawn.position, "layout_left_out", message, "A workflow lays itself out.")
    boxes = tuple(filter(None, (_read_box(each, report) for each in nodes)))
    records = [
        Record(each, EDGE_FIELDS, "This edge", report) for each in root.values.get("edges", ())
    ]
    edges = tuple(
        Edge(
            each.values["source"],
            each.values["target"],
            each.values.get("label", ""),
            origin=each.origin,
        )
        for each in records
        if each.is_complete
    )
    _check_ids(nodes, edges, report)
    return Graph(
        root.values.get("name", ""),
        root.values.get("description", ""),
        root.values.get("isTemplate", False),
        root.values.get("status", "active") == "active",
        root.values.get("triggerKind", ""),
        read_inputs(root),
        boxes,
        edges,
        origin=root.origin,
    )


def _read_box(value: Value, report: Report) -> Box | None:
    node_id = peek(value, "id")
    subject = f"The node {quoted(node_id)}" if node_id else "This node"
    outer = Record(value, BOX_FIELDS, subject, report, node_id)
    if not outer.is_complete:
        return None
    if not (kind := canonical(outer.values["type"], DATA_FIELDS)):
        message = (
            f"{subject} is of the type {quoted(outer.values['type'])}, which has no equal here."
        )
        outer.error(
            "type", "unsupported_node", message, f"Use {either(DATA_FIELDS)}, or remove it."
        )
        return None
    given = _renamed(outer.values.get("data", Mapping(value.position, [])), kind)
    fields = by_name(NODE_FIELDS["label"], *DATA_FIELDS[kind])
    data = Record(given, fields, f"{subject}, in its data,", report, node_id)
    return Box(node_id, kind, data.values, origin=replace(outer.origin, fields=data.origin.fields))


def _renamed(data: Value, kind: str) -> Value:
    """Beside our own name, the other one is reported as an unknown key."""
    if not isinstance(data, Mapping):
        return data
    names = {old: new for old, new in OTHER_NAMES.get(kind, {}).items() if not peek(data, new)}
    pairs = [
        (replace(key, text=names.get(fold(key.text), key.text)), each) for key, each in data.pairs
    ]
    return Mapping(data.position, pairs)


def _as_text(declared: Value, report: Report) -> Value:
    kind = canonical(peek(declared, "type"), RECORD_TYPES)
    if not (kind and isinstance(declared, Mapping)):
        return declared
    message = f"There are no {kind}s here, so the input {quoted(peek(declared, 'key'))} is text."
    at = _entries(declared)["type"].position
    report.warn(at, "input_type_changed", message, "Type its value when a run starts.")
    pairs = [(key, each) for key, each in declared.pairs if fold(key.text) != "type"]
    return Mapping(declared.position, pairs)


def _check_ids(nodes: list[Value], edges: tuple[Edge, ...], report: Report) -> None:
    ids: set[str] = set()
    for node in nodes:
        if (node_id := peek(node, "id")) in ids - {""}:
            message = f"The id {quoted(node_id)} is already used."
            report.error(node.position, "repeated_id", message, "Rename one of the two.")
        ids.add(node_id)
    for edge in edges:
        for end, node_id in (("source", edge.source), ("target", edge.target)):
            if node_id not in ids:
                message = f"There is no node {quoted(node_id)}."
                report.error(
                    edge.origin.of(end), "unknown_node", message, "Name one, or remove the edge."
                )


def _entries(value: Value) -> dict[str, Value]:
    return {fold(key.text): each for key, each in value.pairs} if isinstance(value, Mapping) else {}


def _items(value: Value | None) -> list[Value]:
    return value.items if isinstance(value, Sequence) else []
