"""Reads one node, and checks what can be told without looking at the others."""

import re

from projects.base.yaml.problems import Report, quoted, suggestion
from projects.base.yaml.reading import Mapping, Value, fold
from workflows.language import grammar
from workflows.language.context.references import PROSE_FIELDS, REFERENCE
from workflows.language.durations import LONGEST_SECONDS, seconds_in
from workflows.language.model import Node
from workflows.language.reading.declarations import check_context_fields, read_outputs
from workflows.language.reading.records import Record, canonical, peek


def read_node(value: Value, report: Report) -> Node | None:
    """A node of unknown type is still returned, so that its edges raise no further errors."""
    node_id = peek(value, "id")
    subject = f"Node {quoted(node_id)}" if node_id else "This node"
    if isinstance(value, Mapping) and _is_refused(value, subject, node_id, report):
        return Node(node_id, "") if node_id else None
    record = Record(value, grammar.NODE_FIELDS, subject, report, node_id)
    if node_type := grammar.NODE_TYPES.get(record.values.get("type", "")):
        _check_fields(record, node_type)
        check_context_fields(record)
    if "id" not in record.values:
        return None
    attributes = {"type": "", **record.attributes, "outputs": read_outputs(record)}
    takes_tries = node_type and "retries" in node_type.fields
    for name in ("steps", *(() if takes_tries else grammar.TRIES)):  # These have no effect.
        attributes.pop(name, None)
    return Node(**attributes, origin=record.origin)


def _is_refused(node: Mapping, subject: str, node_id: str, report: Report) -> bool:
    name = canonical(peek(node, "type"), grammar.REFUSED_TYPES)
    if name:
        at = next(value.position for key, value in node.pairs if fold(key.text) == "type")
        code, remedy = grammar.REFUSED_TYPES[name]
        message = f"{subject} has the type '{name}', which workflows do not support."
        report.error(at, code, message, remedy, node_id)
    return bool(name)


def _check_fields(record: Record, node_type: grammar.NodeType) -> None:
    required = list(node_type.required)
    if "gate_kind" in required and _infer_gate_kind(record):
        required.remove("gate_kind")
    record.require(*required)
    for name, value in record.values.items():
        if name in required and not value:
            message = f"{record.subject} has an empty '{name}'."
            record.error(name, "missing_field", message, "List at least one.")
        elif value and name in node_type.forbidden:
            message = f"{record.subject} is a {node_type.name}, which cannot have '{name}'."
            record.error(name, "forbidden_field", message, "Remove it.")
        elif value and name not in node_type.used_fields:
            message = f"{record.subject} is a {node_type.name}, where '{name}' has no effect."
            record.warn(name, "unused_field", message, "Remove it.")
    if record.values.get("question") and record.values.get("gate_kind") in ("rai", "rubberduck"):
        message = f"{record.subject} asks no person, so 'question' has no effect."
        record.warn("question", "unused_field", message, "Use 'gate_kind: human-review'.")
    if node_type.name == "open_pull_request":
        _check_placeholders(record)
    if "timeout" in record.values and "timeout" in node_type.fields:
        _check_timeout(record)


def _check_timeout(record: Record) -> None:
    written = record.values["timeout"]
    if not 0 < (seconds_in(written) or 0) <= LONGEST_SECONDS:
        remedy = "Give a number with its unit, from 1s to 24h, such as 90s, 10m or 1h30m."
        record.error("timeout", "invalid_value", f"'timeout' cannot be {quoted(written)}.", remedy)


def _infer_gate_kind(record: Record) -> bool:
    known_id = canonical(record.node_id, grammar.GATE_KIND_BY_NODE_ID)
    if record.has("gate_kind") or not known_id:
        return False
    gate_kind = record.values["gate_kind"] = grammar.GATE_KIND_BY_NODE_ID[known_id]
    message = f"{record.subject} has no 'gate_kind', so its id makes it a {gate_kind} gate."
    record.warn("id", "legacy_gate_kind", message, f"Add 'gate_kind: {gate_kind}'.")
    return True


def _check_placeholders(record: Record) -> None:
    for name in ("title", "body", "base", "head"):
        text = record.values.get(name, "")
        text = REFERENCE.sub("", text) if name in PROSE_FIELDS else text
        for word in dict.fromkeys(re.findall(r"\{(\w+)\}", text)):
            if word not in grammar.PLACEHOLDERS:
                message = f"{quoted(word)} is not a placeholder, so it stays as written."
                known = f"The placeholders are {', '.join(grammar.PLACEHOLDERS)}."
                remedy = suggestion(word, grammar.PLACEHOLDERS, known)
                record.warn(name, "unknown_placeholder", message, remedy)
