"""Which check sets a workflow names that a project's settings lack."""

from projects.policies.schema import ProjectSettings
from projects.refusals import Unprocessable
from workflows.language import Workflow


def missing_check_sets(settings: ProjectSettings, workflow: Workflow) -> list[str]:
    named = {node.checks for node in workflow.nodes if node.type == "build_test"}
    return sorted(name for name in named if settings.check_set(name) is None)


def require_check_sets(settings: ProjectSettings, workflow: Workflow) -> None:
    if missing := missing_check_sets(settings, workflow):
        raise Unprocessable(
            "check_set_missing",
            f"The workflow needs a check set that the project lacks: {', '.join(missing)}. "
            "Add it under `checks` in .agentweaver/settings.yml.",
            check_sets=missing,
        )
