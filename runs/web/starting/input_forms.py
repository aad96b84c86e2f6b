"""How a form that chooses a workflow gets the fields for its inputs."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.urls import reverse

from projects.models import Project
from projects.refusals import Refusal
from workflows.language import Workflow
from workflows.library.entries import find_workflow


def chosen_workflow(project: Project, data: Mapping[str, Any]) -> Workflow | None:
    """The one that a form names. None if it is unusable, for which starting gives the reason."""
    workflow_id = data.get("workflow") or data.get("workflow_id") or ""
    if workflow_id or data.get("mode") == "as_drawn":
        with suppress(Refusal):
            return find_workflow(project, workflow_id).workflow
    return None


def redraws_inputs(project: Project) -> dict[str, str]:
    """The attributes of a control whose change can bring other inputs."""
    return {
        "hx-get": reverse("runs:inputs", args=[project.pk]),
        "hx-include": "[name=workflow], [name=workflow_id], [name=mode]",
        "hx-target": "#workflow-inputs",
        "hx-swap": "morph",
        "hx-sync": "this:replace",
    }
