from django.db import transaction

from projects.models import Project
from projects.squads.catalog import CatalogRole, roles, universes
from projects.squads.models import Member

STARTER_ROLES = ("backend-engineer", "qa-engineer", "lead-architect", "docs-writer")
STARTER_UNIVERSE = "stars"


@transaction.atomic
def cast_starter_squad(project: Project) -> list[Member]:
    """Add the built-in members, and a small software squad unless one was ever cast.

    This is part of making a project usable, so it takes no acting user. Returns the active squad.
    """
    Project.objects.select_for_update().get(pk=project.pk)
    members = list(project.members.all())
    taken = {member.name.casefold() for member in members}
    names = universes()[STARTER_UNIVERSE].free_names(taken)
    if all(member.is_built_in for member in members):
        for role_id in STARTER_ROLES:
            _cast(project, roles()[role_id], next(names))
    present = {member.role_id for member in members if member.is_built_in}
    for role in roles().values():
        if role.built_in and role.id not in present:
            _cast(project, role, next(names) if role.title.casefold() in taken else role.title)
    return list(project.members.active())


def _cast(project: Project, role: CatalogRole, name: str) -> Member:
    return project.members.create(
        name=name,
        role_id=role.id,
        role_title=role.title,
        charter=role.charter,
        tier=role.tier,
        is_built_in=role.built_in,
    )
