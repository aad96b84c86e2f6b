"""Reads a workflow's inputs and a node's outputs, and checks the fields that go with them."""

import re
from typing import TypeVar

from projects.base.yaml.problems import quoted
from workflows.language.context_grammar import OPERATORS_WITHOUT_VALUE, RESERVED_KEYS
from workflows.language.model import Input, Output
from workflows.language.records import Record
from workflows.language.values import InvalidValue, typed

KEY = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")

Declared = TypeVar("Declared", Input, Output)


def read_inputs(root: Record) -> tuple[Input, ...]:
    inputs = _read(root, "inputs", Input)
    for each in inputs:
        try:
            if each.default and (each.options or each.type != "select"):
                typed(each, each.default)
        except InvalidValue as error:
            message = f"The default of {quoted(each.key)} {error}."
            at = each.origin.of("default")
            root.report.error(at, "invalid_value", message, "Correct it, or change the type.")
    return inputs


def read_outputs(node: Record) -> tuple[Output, ...]:
    return _read(node, "outputs", Output)


def check_context_fields(node: Record) -> None:
    values = node.values
    if values.get("brainstorm") and values.get("variant") != "plan":
        message = f"{node.subject} has 'brainstorm', which only a plan has."
        node.error("brainstorm", "forbidden_field", message, "Add 'variant: plan', or remove it.")
    if "save_as" in values:
        _check_key(node, "save_as")
    if values.get("type") == "condition" and "operator" in values:
        if values["operator"] not in OPERATORS_WITHOUT_VALUE:
            node.require("value")
        elif node.has("value"):
            message = f"{node.subject} has a 'value', which {values['operator']} does not use."
            node.error("value", "forbidden_field", message, "Remove it, or use equals.")


def _read(holder: Record, name: str, kind: type[Declared]) -> tuple[Declared, ...]:
    by_key: dict[str, Declared] = {}
    for record in holder.records(name):
        if not record.is_complete:
            continue
        declared = kind(**record.attributes, origin=record.origin)
        _check_key(record, "key")
        _check_options(record, declared)
        if by_key.setdefault(declared.key, declared) is not declared:
            message = f"The key {quoted(declared.key)} is declared twice under '{name}'."
            record.error("key", "repeated_id", message, "Rename one of the two.")
    return tuple(by_key.values())


def _check_key(record: Record, name: str) -> None:
    key = record.values[name]
    if not KEY.fullmatch(key):
        remedy = "Start with a letter, and use only letters, digits, hyphens and underscores."
        record.error(name, "invalid_value", f"{quoted(key)} cannot name a value.", remedy)
    elif key in RESERVED_KEYS:
        message = f"Every run already has the value {quoted(key)}."
        record.error(name, "invalid_value", message, "Choose another name.")


def _check_options(record: Record, declared: Input | Output) -> None:
    if declared.type == "select" and not declared.options:
        message = f"The select {quoted(declared.key)} has no options."
        record.error("type", "missing_field", message, "Add them: options: [low, high].")
    elif declared.options and declared.type != "select":
        message = f"{quoted(declared.key)} has options, but is not a select."
        record.error("options", "forbidden_field", message, "Add 'type: select', or remove them.")
