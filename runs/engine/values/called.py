"""A called workflow has values of its own. They lie in its caller's, under the calling node."""

from collections.abc import Mapping, Sequence
from typing import Any

from runs.engine.pin import pinned_workflow
from runs.models import Run
from workflows.language import Node, Workflow

_PREFIX = "step:"


def values_at(run: Run, node_id: str) -> dict[str, Any]:
    """The part of the context that this node reads and writes."""
    values: dict[str, Any] = run.context
    for call in pinned_workflow(run).calls_around(node_id):
        values = values.get(_PREFIX + call.id, {})
    return values


def replacing(
    outer: Mapping[str, Any], calls: Sequence[Node], values: dict[str, Any]
) -> dict[str, Any]:
    """``outer``, with these as the values of the innermost call, and of each ``save_as``."""
    if not calls:
        return values
    call, key = calls[0], _PREFIX + calls[0].id
    inner = replacing(outer.get(key, {}), calls[1:], values)
    return {**outer, key: inner, **({call.save_as: inner} if call.save_as else {})}


def workflow_at(run: Run, node_id: str) -> Workflow:
    """The workflow in which this node was written."""
    workflow = pinned_workflow(run)
    calls = workflow.calls_around(node_id)
    return workflow.called[calls[-1].id] if calls else workflow


def inputs_at(run: Run, node_id: str) -> Mapping[str, Any]:
    if not (run.is_pinned and pinned_workflow(run).calls_around(node_id)):
        return dict(run.inputs)
    values, declared = values_at(run, node_id), workflow_at(run, node_id).inputs
    return {each.key: values[each.key] for each in declared if each.key in values}


def with_called_values(values: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """These values, and those of each call, at any depth."""
    inner = (value for key, value in values.items() if key.startswith(_PREFIX))
    return [values, *(each for value in inner for each in with_called_values(value))]
