"""A run keeps its own copy of its workflow, so that no later edit can move it."""

import hashlib
from functools import lru_cache, partial

from runs.engine.exits import StepFailed
from runs.models import Run
from workflows.language import Workflow, load
from workflows.language.calls import expand, load_with_called
from workflows.library.entries import Entry, linked

PIN_VERSION = 1
PIN_FIELDS = (
    "workflow_id",
    "workflow_name",
    "workflow_source",
    "pinned_yaml",
    "pin_version",
    "pin_digest",
)


def digest(text: str) -> str:
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def pin(run: Run, entry: Entry) -> None:
    """Set the ``PIN_FIELDS``. The caller saves them."""
    entry = linked(run.project, entry)
    workflow, text = entry.valid_workflow(), entry.pinned_text
    run.workflow_id, run.workflow_name = workflow.id, workflow.name
    run.workflow_source, run.pinned_yaml = entry.source, text
    run.pin_version, run.pin_digest = PIN_VERSION, digest(text)


def pinned_workflow(run: Run) -> Workflow:
    if not run.is_pinned:
        raise StepFailed("workflow_pin_missing", "The run has no saved workflow.")
    if run.pin_version != PIN_VERSION:
        raise StepFailed(
            "workflow_pin_unsupported",
            f"The run's workflow was saved in format {run.pin_version}, which this release "
            "cannot read. Upgrade Agentweaver, or start a new run.",
        )
    if (workflow := _load(run.pinned_yaml, run.pin_digest)) is None:
        raise StepFailed(
            "workflow_pin_damaged",
            "The run's saved workflow is not the one it started with. Start a new run.",
        )
    return workflow


@lru_cache(maxsize=256)
def _load(text: str, expected: str) -> Workflow | None:
    if digest(text) != expected:
        return None
    workflow = load_with_called(text, partial(load, is_pinned=True)).workflow
    return workflow and expand(workflow)
