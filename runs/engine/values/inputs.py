"""Every way of starting a run checks its inputs here."""

from collections.abc import Mapping

from projects.refusals import Refusal
from runs.models import Run
from workflows.language import Workflow
from workflows.language.context.values import InvalidInputs, Scalar, resolve_inputs


def checked_inputs(workflow: Workflow | None, given: Mapping[str, object]) -> dict[str, Scalar]:
    """Typed values, with defaults. ``workflow`` is None while the Coordinator has yet to choose."""
    if workflow is None:
        if given:
            raise Refusal("workflow_required", "Inputs belong to a workflow, so name one.")
        return {}
    try:
        return resolve_inputs(workflow.inputs, given)
    except InvalidInputs as invalid:
        raise Refusal("invalid_inputs", str(invalid), inputs=invalid.errors) from invalid


def seed(run: Run, workflow: Workflow | None) -> None:
    """Complete the run's inputs, and start its context from them. The caller saves both."""
    run.inputs = checked_inputs(workflow, run.inputs)
    run.context = dict(run.inputs)


def needs_inputs(workflow: Workflow) -> bool:
    return any(each.required and not each.default for each in workflow.inputs)
