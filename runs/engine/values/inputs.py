"""Every way of starting a run checks its inputs here."""

from collections.abc import Mapping

from projects.refusals import Refusal
from runs.engine.pin import pinned_workflow
from runs.models import Run
from workflows.editor.running import LIST_SAMPLE
from workflows.language import Workflow
from workflows.language.context.references import items_of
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
    run.context = first_context(run)


def first_context(run: Run) -> dict[str, object]:
    """The inputs, but for a try's samples that stand for lists."""
    samples = pinned_workflow(run).inputs if run.is_step_try else ()
    lists = {each.key for each in samples if each.description.endswith(LIST_SAMPLE)}
    return {key: items_of(value) if key in lists else value for key, value in run.inputs.items()}


def needs_inputs(workflow: Workflow) -> bool:
    return any(each.required and not each.default for each in workflow.inputs)
