"""Writes a workflow as YAML that loads to an equal workflow."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from projects.base import yaml
from workflows.language import grammar, trigger_grammar
from workflows.language.fields import Field
from workflows.language.model import Edge, Limits, Node, Predicate, Stage, Trigger, Workflow


def dump(workflow: Workflow) -> str:
    """The workflow in canonical spelling, without comments and without fields at their default."""
    data = workflow_data(workflow)
    if len(workflow.triggers) == 1 and "triggers" not in workflow.origin.fields:
        [data["trigger"]] = data.pop("triggers")
    return yaml.dump(data)


def workflow_data(workflow: Workflow) -> dict[str, Any]:
    return _fields(workflow, grammar.ROOT_FIELDS)


def trigger_data(trigger: Trigger) -> dict[str, Any]:
    """A trigger as the mapping that ``dump`` writes."""
    return _fields(trigger, trigger_grammar.TRIGGER_FIELDS[trigger.type])


def _fields(part: Any, fields: Mapping[str, Field]) -> dict[str, Any]:
    defaults = {each.name: each.default for each in dataclasses.fields(part)}
    if isinstance(part, Node):
        defaults["label"] = part.id
    values: dict[Field, Any] = {
        field: getattr(part, field.attribute, None) for field in fields.values()
    }
    return {
        field.name: [_fields(each, field.parts) for each in value] if field.parts else _plain(value)
        for field, value in values.items()
        if value != defaults.get(field.attribute)
    }


def _plain(value: Any) -> Any:
    match value:
        case str() | int() | dict():
            return value
        case tuple():
            return [_plain(item) for item in value]
        case Node():
            return _fields(value, grammar.NODE_FIELDS)
        case Edge():
            return _fields(value, grammar.EDGE_FIELDS)
        case Limits():
            return _fields(value, grammar.LIMIT_FIELDS)
        case Stage():
            return _fields(value, grammar.STAGE_FIELDS)
        case Predicate(name="or"):
            return {"or": _plain(value.operands)}
        case Predicate(name="not"):
            return {"not": _plain(value.operands[0])}
        case Predicate():
            return {value.name: _fields(value, trigger_grammar.PREDICATE_TYPES[value.name].fields)}
    return trigger_data(value)
