"""A run keeps its own copy of its workflow, so that no later edit can move it."""

import hashlib

from runs.engine.exits import StepFailed
from runs.models import Run
from workflows.language import Workflow, load

PIN_VERSION = 1


def digest(text: str) -> str:
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def pinned_workflow(run: Run) -> Workflow:
    if run.pin_version != PIN_VERSION:
        raise StepFailed(
            "workflow_pin_unsupported",
            f"The run's workflow was saved in format {run.pin_version}, which this release "
            "cannot read. Upgrade Agentweaver, or start a new run.",
        )
    workflow = load(run.pinned_yaml).workflow if digest(run.pinned_yaml) == run.pin_digest else None
    if workflow is None:
        raise StepFailed(
            "workflow_pin_damaged",
            "The run's saved workflow is not the one it started with. Start a new run.",
        )
    return workflow
