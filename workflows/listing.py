"""A project's workflows as pages and REST show them: each file, and how it stands there."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.http import Http404

from projects.models import Project
from workflows.language import Workflow
from workflows.library import DEFAULT_ID, Entry, is_allowed, list_workflows

STAFFED_TYPES = ("prompt", "peer_review")


@dataclass(frozen=True)
class Listed:
    entry: Entry
    is_default: bool
    is_allowed: bool
    missing_roles: list[str]

    @property
    def key(self) -> str:
        """Its name in an address. A broken file's id may be another's, or no usable id at all."""
        return self.entry.id if self.entry.workflow else PurePosixPath(self.entry.source).name

    @property
    def name(self) -> str:
        return self.entry.workflow.name if self.entry.workflow else self.entry.id


def listed_workflows(project: Project) -> list[Listed]:
    members = list(project.members.assignable())
    names, roles = [each.name for each in members], [each.role_id for each in members]
    entries = list_workflows(project)
    valid = {entry.id for entry in entries if entry.workflow}
    default_id = project.default_workflow_id or DEFAULT_ID
    return [
        Listed(
            entry,
            is_default=entry.id == default_id and bool(entry.workflow or entry.id not in valid),
            is_allowed=is_allowed(project, entry.id),
            missing_roles=missing_roles(entry.workflow, roles, names) if entry.workflow else [],
        )
        for entry in entries
    ]


def get_listed(project: Project, key: str) -> Listed:
    """By id or, for a broken file, also by file name."""
    listed = listed_workflows(project)
    matches = [each for each in listed if each.key == key]
    matches += [each for each in listed if each.entry.id == key]
    if not matches:
        raise Http404
    return matches[0]


def missing_roles(
    workflow: Workflow, role_ids: Collection[str], names: Collection[str] = ()
) -> list[str]:
    """The roles that the workflow asks for and that nobody with these roles or names can take."""
    roles = {role_id.casefold() for role_id in role_ids}
    agents = roles | {name.casefold() for name in names}
    return sorted(
        {
            node.role_id or node.agent
            for node in workflow.nodes
            if node.type in STAFFED_TYPES
            and (node.agent or node.role_id)
            and node.agent.casefold() not in agents
            and node.role_id.casefold() not in roles
        }
    )
