"""Giving a project a blueprint's squad, workflows and policies."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace

from django.db import transaction

from projects import actions as project_actions
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.settings.actions import save_review_policy, save_sandbox_policy
from projects.settings.reading import inspect_settings, review_policy
from projects.settings.schema import SandboxPolicy
from projects.squads.actions import cast_roster
from workflows.blueprints.catalog import Blueprint
from workflows.blueprints.checking import require_valid
from workflows.blueprints.definition import PROFILES, Definition, differences
from workflows.blueprints.loosening import loosenings, require_accepted
from workflows.language import Workflow
from workflows.library import storage
from workflows.library.actions import NO_FILE, save_workflow, set_default_workflow
from workflows.library.entries import find_file


def create_project(
    user: User, *, blueprint: Blueprint | None, accepted: Collection[str] = (), **where: str
) -> tuple[Project, list[str]]:
    """``where`` is as for a plain project. If the blueprint cannot be applied, none is made.

    Also returns the project's own workflow files that stand where the blueprint has another.
    """
    if blueprint is None:
        return project_actions.create_project(user, set_up=None, **where), []
    require_valid(blueprint.definition)
    require_accepted(loosenings(blueprint.definition), accepted)
    kept: list[str] = []

    def set_up(project: Project) -> None:
        sandbox = _laid_over(inspect_settings(project).settings.sandbox, blueprint.definition)
        kept.extend(_instantiate(user, project, blueprint, sandbox))

    return project_actions.create_project(user, set_up=set_up, **where), kept


@transaction.atomic
def apply_blueprint(
    user: User, project: Project, blueprint: Blueprint, *, accepted: Collection[str] = ()
) -> list[str]:
    """Replace the squad, workflow choices and policies. Returns the files that were kept."""
    require_role(user, project, Role.OWNER)
    require_valid(blueprint.definition)
    project.lock()
    require_accepted(loosenings_in(project, blueprint.definition), accepted)
    return _instantiate(user, project, blueprint, blueprint.definition.sandbox)


def loosenings_in(project: Project, definition: Definition) -> dict[str, str]:
    sandbox = inspect_settings(project).settings.sandbox
    return loosenings(definition, sandbox, review_policy(project).gates)


def triggered_in(project: Project, definition: Definition) -> list[Workflow]:
    """Those with a trigger, among the workflows that applying it would add."""
    new = (each.workflow for each in definition.workflows if not find_file(project, each.id))
    return [workflow for workflow in new if workflow and workflow.triggers]


def _laid_over(existing: SandboxPolicy, definition: Definition) -> SandboxPolicy:
    """A repository may bring its own policy, which stands where the blueprint is silent."""
    stated = replace(existing, **differences(definition.sandbox, PROFILES["default"]))
    patterns = (*existing.destructive_command_patterns, *stated.destructive_command_patterns)
    return replace(stated, destructive_command_patterns=tuple(dict.fromkeys(patterns)))


def _instantiate(
    user: User, project: Project, blueprint: Blueprint, sandbox: SandboxPolicy
) -> list[str]:
    """Runs in the caller's transaction. New files are removed again if a later part fails."""
    definition, kept = blueprint.definition, []
    record(user, "blueprint.applied", project, definition.name, blueprint_id=blueprint.id)
    cast_roster(user, project, [seat.role for seat in definition.roster])
    save_review_policy(user, project, definition.review_gates)
    project.source_blueprint_id = blueprint.id
    project.allowed_workflow_ids = list(definition.workflow_ids)
    project.save(update_fields=["source_blueprint_id", "allowed_workflow_ids", "updated_at"])
    with ExitStack() as undo:
        for entry in definition.workflows:
            if existing := find_file(project, entry.id):
                if existing.workflow != entry.workflow:
                    kept.append(existing.source)
            elif not entry.is_built_in:
                written = save_workflow(
                    user, project, entry.id, entry.text, expected_digest=NO_FILE
                )
                undo.callback(storage.remove, project, written.source)
        set_default_workflow(user, project, definition.workflow_ids[0])
        # Last, because an edit to the user's settings file is the one step that is not undone.
        current = inspect_settings(project).settings.sandbox
        save_sandbox_policy(user, project, **differences(sandbox, current))
        undo.pop_all()
    return kept
