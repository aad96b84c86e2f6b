"""Reads a workflow's inputs and limits and a node's outputs, and checks the fields with them."""

import re
from typing import Any, TypeVar

from projects.base.yaml.problems import quoted
from workflows.language.context.values import InvalidValue, typed
from workflows.language.context_grammar import OPERATORS_WITHOUT_VALUE, RESERVED_KEYS
from workflows.language.grammar import LIMIT_FIELDS
from workflows.language.model import Input, Limits, Output
from workflows.language.reading.records import Record

KEY = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")

Declared = TypeVar("Declared", Input, Output)
_LOWEST = Limits(code_strikes=1, fixer_rounds=0, review_rounds=1)
NAMES = ("active", "template", "from_template", "base_branch", "credential")
# What `git check-ref-format --branch` refuses, and the names that runs' own branches have.
_NOT_A_BRANCH = re.compile(
    r"[\s~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|[/.]$|^[-/]|^(HEAD|@)$|^(refs|agentweaver)/"
)
_GITHUB_TOKEN = re.compile(r"(gh[pousr]|github_pat)_\w{20,}")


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


def allowed_values(name: str) -> range:
    return range(getattr(_LOWEST, name), getattr(Limits(), name) + 1)


def read_limits(root: Record) -> Limits:
    """A workflow's ``limits`` may be lower than the defaults, and never higher."""
    if "limits" not in root.values:
        return Limits()
    record = Record(root.values["limits"], LIMIT_FIELDS, "'limits'", root.report)
    for name, value in record.values.items():
        lowest, *_, highest = allowed_values(name)
        remedy = f"Use a number from {lowest} to {highest}."
        if value > highest:
            message = f"'{name}' is {value}, but a workflow may only lower it from {highest}."
            record.error(name, "limit_raised", message, remedy)
        elif value < lowest:
            record.error(name, "invalid_value", f"'{name}' cannot be {value}.", remedy)
    return Limits(**record.attributes, origin=record.origin)


def read_standing(root: Record) -> dict[str, Any]:
    """Reads the fields that say whether a workflow may start, from where, and with whose token."""
    values = {name: root.values[name] for name in NAMES if name in root.values}
    if _NOT_A_BRANCH.search(branch := values.get("base_branch", "")):
        message = f"{quoted(branch)} is not a branch that a run can start from."
        root.error("base_branch", "invalid_value", message, "Use a name such as release/2.x.")
    if _GITHUB_TOKEN.search(values.get("credential", "")):
        message = "'credential' holds a token, and takes only a name."
        remedy = "Revoke this one. Store a new one in the project's settings, under Forge."
        root.error("credential", "secret_in_workflow", message, remedy)
    return values
