"""Workflows as JSON, in the spelling of the REST API."""

from typing import Any

from workflows.language import Loaded, Node, Predicate, Schedule, Trigger, Workflow
from workflows.language.dumping import trigger_data
from workflows.language.grammar import NODE_FIELDS, NODE_TYPES
from workflows.language.options import OPTION_FIELDS
from workflows.language.trigger_grammar import PREDICATE_TYPES
from workflows.layout import lay_out
from workflows.library.listing import Listed


def verdict(loaded: Loaded) -> dict[str, Any]:
    return {
        "valid": loaded.workflow is not None,
        "error": "\n".join(map(str, loaded.errors)) or None,
        "warnings": [str(warning) for warning in loaded.warnings],
        "problems": [problem.as_json() for problem in loaded.problems],
    }


def summary(listed: Listed) -> dict[str, Any]:
    entry, workflow = listed.entry, listed.entry.workflow
    triggers = [_trigger(each) for each in workflow.triggers] if workflow else []
    return {
        "id": entry.id,
        "name": listed.name,
        "description": workflow.description if workflow else "",
        "source": entry.source,
        **verdict(entry.loaded),
        "is_built_in": entry.is_built_in,
        "overrides_built_in": entry.overrides_built_in,
        "is_default": listed.is_default,
        "is_allowed": listed.is_allowed,
        "missing_roles": listed.missing_roles,
        "missing_check_sets": listed.missing_check_sets,
        "trigger": triggers[0] if triggers else None,
        "triggers": triggers,
    }


def detail(listed: Listed) -> dict[str, Any]:
    workflow = listed.entry.valid_workflow()
    return {
        **summary(listed),
        "start": workflow.start,
        "nodes": [_node(node) for node in workflow.nodes],
        "edges": [
            {"from": e.source, "to": e.target, "when": e.when or None} for e in workflow.edges
        ],
    }


def graph(workflow: Workflow) -> dict[str, Any]:
    return {
        "graph_id": workflow.id,
        "variant": "workflow",
        "start_node_id": workflow.start,
        "nodes": [
            {
                "id": node.id,
                "label": node.label,
                "role": node.role,
                "kind": node.kind or node.runtime_kind,
                "node_type": NODE_TYPES[node.type].api_name,
            }
            for node in workflow.nodes
        ],
        "edges": [
            {
                "from": route.source,
                "to": route.target,
                "cardinality": _cardinality(workflow, route.source, route.target),
                "loopback": route.is_loop,
                "label": route.verdict or None,
            }
            for route in lay_out(workflow).routes
        ],
    }


def _cardinality(workflow: Workflow, source: str, target: str) -> str:
    if workflow.node(source).type == "fan_out":
        return "fanout"
    return "fanin" if workflow.node(target).type == "fan_in" else "direct"


def _node(node: Node) -> dict[str, Any]:
    values = {name: getattr(node, field.attribute, None) for name, field in NODE_FIELDS.items()}
    given = {name: value for name, value in values.items() if value}
    given |= {name: False for name in OPTION_FIELDS if values[name] is False}
    if node.writes is not None:  # An empty list lets the step change nothing.
        given["writes"] = node.writes
    if node.outputs:
        parts = NODE_FIELDS["outputs"].parts
        given["outputs"] = [
            {name: getattr(output, field.attribute) for name, field in parts.items()}
            for output in node.outputs
        ]
    return {**given, "type": NODE_TYPES[node.type].api_name}


def _trigger(trigger: Trigger) -> dict[str, Any]:
    if isinstance(trigger, Schedule):
        return trigger_data(trigger) | {"timezone": trigger.timezone}
    conditions = [_predicate(each) for each in trigger.conditions]
    return trigger_data(trigger) | {"if": conditions or None}


def _predicate(predicate: Predicate) -> dict[str, Any]:
    if predicate.operands:
        operands = [_predicate(each) for each in predicate.operands]
        return {predicate.name: operands if predicate.name == "or" else operands[0]}
    kind = PREDICATE_TYPES[predicate.name]
    return {
        kind.api_name: {
            name.replace("match_mode", "matchMode"): getattr(predicate, field.attribute)
            for name, field in kind.fields.items()
        }
    }
