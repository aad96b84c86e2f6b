"""Save as Blueprint: a project's way of working, without the names of its members."""

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.settings.reading import read_settings, review_policy
from projects.squads.definitions import roster_of
from projects.squads.names import name_stripper
from workflows.blueprints.actions import create_blueprint
from workflows.blueprints.catalog import Blueprint
from workflows.blueprints.definition import Definition, Seat
from workflows.library.entries import DEFAULT_ID, Entry, find_workflow, is_allowed, list_workflows
from workflows.library.rewriting import reworded, with_roles_for_names


def save_as_blueprint(user: User, project: Project, name: str, description: str = "") -> Blueprint:
    require_role(user, project, Role.CONTRIBUTOR)
    return create_blueprint(user, capture(project, name, description))


def capture(project: Project, name: str, description: str = "") -> Definition:
    default = find_workflow(project)
    others = [each for each in list_workflows(project) if _is_active(project, each)]
    entries = [default, *(entry for entry in others if entry.id != default.id)]
    members = project.members.filter(is_built_in=False)
    roles = {member.name.casefold(): member.role_id for member in members}
    strip_names = name_stripper(project)
    return Definition(
        name=name,
        description=description,
        roster=tuple(map(Seat.of, roster_of(project))),
        workflow_ids=tuple(entry.id for entry in entries),
        workflow_texts=tuple(
            reworded(with_roles_for_names(entry.text, entry.valid_workflow(), roles), strip_names)
            for entry in entries
            if not entry.is_built_in
        ),
        review_gates=review_policy(project).gates,
        sandbox=read_settings(project).sandbox,
    )


def _is_active(project: Project, entry: Entry) -> bool:
    """Every valid file, and the allowed built-ins. `default` is allowed without being listed."""
    if entry.is_built_in:
        return entry.id != DEFAULT_ID and is_allowed(project, entry.id)
    return entry.workflow is not None
