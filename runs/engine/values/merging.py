"""What a step adds to the context. It is saved by the transition that closes the step."""

from collections.abc import Iterable, Mapping
from typing import Any

from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.engine.pin import pinned_workflow
from runs.engine.values.called import replacing, values_at
from runs.models import Subtask
from workflows.language import Node
from workflows.language.context.references import given_by


def merge(context: StepContext, values: Mapping[str, Any]) -> None:
    """The last value of a name wins. None takes an earlier one away, which would be stale."""
    run, node_id = context.run, context.node.id
    merged = {**values_at(run, node_id), **scrub(dict(values))}
    kept = {key: value for key, value in merged.items() if value is not None}
    run.context = replacing(run.context, context.workflow.calls_around(node_id), kept)


def join(context: StepContext, branches: Iterable[Subtask]) -> None:
    """Each branch's own outputs, in the order drawn, whichever finished first."""
    for child in (branch.child for branch in branches if branch.child):
        workflow = pinned_workflow(child)
        keys = _keys_given_by(workflow.node(workflow.start))
        merge(context, {key: child.context.get(key) for key in keys})


def gather(context: StepContext, branch: Node, items: Iterable[Subtask]) -> None:
    """Each output of a ``for_each``'s branch becomes a list, in the order of the items."""
    given = [each.child.context for each in items if each.child]
    keys = _keys_given_by(branch)
    merge(context, {key: [values[key] for values in given if key in values] for key in keys})


def _keys_given_by(node: Node) -> list[str]:
    return [path for path in given_by(node) if "." not in path]
