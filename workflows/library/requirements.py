"""What a workflow names that a project lacks: members for its steps, and check sets."""

from collections.abc import Collection
from typing import NamedTuple, Self

from projects.models import Project
from projects.refusals import Unprocessable
from projects.settings.schema import ProjectSettings
from projects.squads.binding import roles_on_call
from workflows.language import Node, Workflow

STAFFED_TYPES = ("prompt", "peer_review", "review_pull_request")


class Staff(NamedTuple):
    role_ids: Collection[str]
    names: Collection[str] = ()

    @classmethod
    def of(cls, project: Project) -> Self:
        members = cls.of_members(project)
        on_call = [role.id for role in roles_on_call(project)]
        return cls([*members.role_ids, *on_call], members.names)

    @classmethod
    def of_members(cls, project: Project) -> Self:
        """Without the roles on call."""
        members = list(project.members.assignable())
        return cls([each.role_id for each in members], [each.name for each in members])

    def unstaffed(self, workflow: Workflow) -> list[Node]:
        """The steps that ask for a role or a name to which nobody here answers."""
        roles = {role_id.casefold() for role_id in self.role_ids}
        agents = roles | {name.casefold() for name in self.names}
        return [
            node
            for node in workflow.nodes
            if node.type in STAFFED_TYPES
            and (node.agent or node.role_id)
            and node.agent.casefold() not in agents
            and node.role_id.casefold() not in roles
        ]

    def missing_roles(self, workflow: Workflow) -> list[str]:
        return sorted({node.role_id or node.agent for node in self.unstaffed(workflow)})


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
