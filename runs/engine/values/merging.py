"""What a step adds to the context. It is saved by the transition that closes the step."""

from collections.abc import Iterable, Mapping
from typing import Any

from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.engine.pin import pinned_workflow
from runs.models import Subtask
from workflows.language.context.references import given_by


def merge(context: StepContext, values: Mapping[str, Any]) -> None:
    """The last value of a name wins. None takes an earlier one away, which would be stale."""
    merged = {**context.run.context, **scrub(dict(values))}
    context.run.context = {key: value for key, value in merged.items() if value is not None}


def join(context: StepContext, branches: Iterable[Subtask]) -> None:
    """Each branch's own outputs, in the order drawn, whichever finished first."""
    for child in (branch.child for branch in branches if branch.child):
        workflow = pinned_workflow(child)
        keys = [path for path in given_by(workflow.node(workflow.start)) if "." not in path]
        merge(context, {key: child.context.get(key) for key in keys})
