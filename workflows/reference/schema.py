"""A JSON Schema of a workflow file, in draft 7, which editors support best.

It describes each field as the manual spells it. What takes the whole graph to see is the loader's.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from workflows.language import grammar, trigger_grammar
from workflows.language.fields import Field, Kind
from workflows.language.reading.declarations import allowed_values
from workflows.language.reading.triggers import DAY_FIELDS
from workflows.language.verdicts import MEANINGS

Schema = dict[str, Any]

# The loader reads `version: 1.10` and `value: true` as text, where an editor sees other types.
TEXT: Schema = {"type": ["string", "number", "boolean"]}
VERDICT: Schema = {"enum": [*(word for word in MEANINGS if word), True, False]}


def workflow_schema() -> Schema:
    root = _record(
        grammar.ROOT_FIELDS.values(),
        nodes={"items": _ref("node"), "minItems": 1},
        edges={"items": _record(grammar.EDGE_FIELDS.values())},
        stages={"items": _record(grammar.STAGE_FIELDS.values())},
        limits=_limits(),
        trigger={"allOf": [_ref("trigger")]},
        triggers={"items": _ref("trigger")},
    )
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "Written by `python -m workflows.reference docs`. Change the grammar instead.",
        "title": f"Agentweaver workflow, grammar {grammar.VERSION}",
        **root,
        "not": {"required": ["trigger", "triggers"]},
        "definitions": {
            "node": _node(),
            "trigger": _trigger(),
            "condition": _condition(),
            **{f"node.{name}": _field(field) for name, field in grammar.NODE_FIELDS.items()},
        },
    }


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _record(fields: Iterable[Field], **contents: Schema) -> Schema:
    """``contents`` says what is inside the lists and mappings that have a grammar of their own."""
    fields = list(fields)
    return {
        "type": "object",
        "properties": {each.name: _field(each) | contents.get(each.name, {}) for each in fields},
        "required": [each.name for each in fields if each.required],
        "additionalProperties": False,
    }


def _field(field: Field) -> Schema:
    return {"description": field.help, **_value(field)}


def _value(field: Field) -> Schema:
    many = {"type": "array", "maxItems": field.limit}
    match field.kind:
        case Kind.LINE | Kind.TEXT | Kind.NODE_ID:
            return TEXT | {"maxLength": field.limit}
        case Kind.BOOLEAN | Kind.SWITCH:
            return {"type": "boolean"}
        case Kind.INTEGER:
            return {"type": "integer"} | (_between(*field.bounds) if field.bounds else {})
        case Kind.CHOICE:
            return {"enum": list(field.choices)}
        case Kind.VERDICT:
            return VERDICT
        case Kind.VERDICTS:
            return many | {"items": VERDICT, "minItems": 1}
        case Kind.PATHS | Kind.GLOBS:
            return many | {"items": TEXT}
        case Kind.NAMES:  # One name needs no brackets.
            return many | {"type": ["array", "string"], "items": TEXT}
        case Kind.RECORDS:
            return many | {"items": _record(field.parts.values())}
        case Kind.LIST:
            return many
        case Kind.MAPPING | Kind.DATA:
            return {"type": "object"}


def _between(least: int, most: int) -> Schema:
    return {"minimum": least, "maximum": most}


def _limits() -> Schema:
    ranges = {name: allowed_values(name) for name in grammar.LIMIT_FIELDS}
    bounds = {name: _between(allowed[0], allowed[-1]) for name, allowed in ranges.items()}
    return _record(grammar.LIMIT_FIELDS.values(), **bounds)


def _by(key: str, cases: Mapping[str, Schema]) -> list[Schema]:
    """Unlike ``oneOf``, this makes an editor complain of the one case that the author chose."""
    return [
        {"if": {"properties": {key: {"const": value}}, "required": [key]}, "then": case}
        for value, case in cases.items()
    ]


def _node() -> Schema:
    def properties(names: Iterable[str]) -> Schema:
        return {name: _ref(f"node.{name}") for name in names}

    cases = {
        name: {
            "description": node_type.help,
            # The common fields are judged once, whatever the type.
            "properties": properties(node_type.used_fields)
            | dict.fromkeys(grammar.COMMON_FIELDS, True),
            "required": list(node_type.required),
            "additionalProperties": False,
        }
        for name, node_type in grammar.NODE_TYPES.items()
    }
    return {
        "type": "object",
        "properties": properties(grammar.COMMON_FIELDS),
        "required": [name for name, field in grammar.NODE_FIELDS.items() if field.required],
        "allOf": _by("type", cases),
    }


def _trigger() -> Schema:
    schedule = _record(trigger_grammar.SCHEDULE_FIELDS.values()) | {
        "oneOf": [{"required": ["interval", "time_of_day"]}, {"required": ["cron"]}],
        "allOf": _by("interval", {each: {"required": [day]} for each, day in DAY_FIELDS.items()}),
    }
    event = _record(trigger_grammar.EVENT_FIELDS.values(), **{"if": _conditions()})
    return {
        "type": "object",
        "properties": {"type": _field(trigger_grammar.TRIGGER_TYPE)},
        "required": ["type"],
        "allOf": _by("type", {"schedule": schedule, "event": event}),
    }


def _conditions() -> Schema:
    return {"items": _ref("condition"), "minItems": 1}


def _condition() -> Schema:
    any_of, negation = trigger_grammar.ANY_OF, trigger_grammar.NOT
    tests = trigger_grammar.PREDICATE_TYPES
    return {
        "type": "object",
        "properties": {
            **{name: _record(test.fields.values()) for name, test in tests.items()},
            any_of.name: _field(any_of) | _conditions(),
            negation.name: _field(negation) | {"allOf": [_ref("condition")]},
        },
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }
