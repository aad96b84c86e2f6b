"""What a workflow's agent options name must exist, before anything is spent on it."""

from projects.providers.selection import choose_model
from runs.guardrails.catalog import chosen, guardrails_of
from runs.models import Run
from workflows.language import Workflow


def require_options(run: Run, workflow: Workflow) -> None:
    available = guardrails_of(run.project)
    for options in dict.fromkeys(node.over(workflow) for node in workflow.nodes):
        chosen(available, options)
        if options.model and not run.model:
            choose_model(options.model)
