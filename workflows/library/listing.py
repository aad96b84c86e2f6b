"""A project's workflows as pages and REST show them: each file, and how it stands there."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from django.http import Http404

from projects.models import Project
from workflows.language.calls import expand
from workflows.library.entries import DEFAULT_ID, Entry, is_allowed, list_with_templates
from workflows.library.requirements import Staff, missing_check_sets
from workflows.library.resources import Resources


@dataclass(frozen=True)
class Listed:
    entry: Entry
    is_default: bool
    is_allowed: bool
    missing_roles: list[str]
    missing_check_sets: list[str]
    callers: list[str]
    """The names of the workflows that have it as a step."""

    @property
    def key(self) -> str:
        """Its name in an address. A broken file's id may be another's, or no usable id at all."""
        return self.entry.id if self.entry.workflow else PurePosixPath(self.entry.source).name

    @property
    def is_template(self) -> bool:
        return bool(self.entry.workflow and self.entry.workflow.template)

    @property
    def is_relied_on(self) -> bool:
        return self.is_default or bool(self.callers)

    @property
    def name(self) -> str:
        return self.entry.workflow.name if self.entry.workflow else self.entry.id


def listed_workflows(project: Project) -> list[Listed]:
    """The built-in workflows and all the project's files."""
    return [each for each in _listed(project) if not (each.is_template and each.entry.is_built_in)]


def listed_templates(project: Project) -> list[Listed]:
    return [each for each in _listed(project) if each.is_template]


def _listed(project: Project) -> list[Listed]:
    staff, entries = Staff.of(project), list_with_templates(project)
    resources = Resources(project)
    settings = resources.settings
    valid = {entry.id for entry in entries if entry.workflow}
    default_id = project.default_workflow_id or DEFAULT_ID
    callers: dict[str, list[str]] = {}
    for caller in filter(None, (entry.workflow for entry in entries)):
        for called_id in {each.id for each in caller.called.values()}:
            callers.setdefault(called_id, []).append(caller.name)
    return [
        Listed(
            replace(entry, loaded=resources.checked(entry.loaded)),
            is_default=entry.id == default_id and bool(entry.workflow or entry.id not in valid),
            is_allowed=is_allowed(project, entry.id),
            missing_roles=staff.missing_roles(expand(entry.workflow)) if entry.workflow else [],
            missing_check_sets=missing_check_sets(settings, expand(entry.workflow))
            if settings and entry.workflow
            else [],
            callers=callers.get(entry.id, []) if entry.workflow else [],
        )
        for entry in entries
    ]


def get_listed(project: Project, key: str) -> Listed:
    """By id or, for a broken file, also by file name."""
    listed = _listed(project)
    matches = [each for each in listed if each.key == key]
    matches += [each for each in listed if each.entry.id == key]
    if not matches:
        raise Http404
    return matches[0]
