"""Reaching a member through a project that the person can see."""

from uuid import UUID

from django.http import Http404

from projects.models import Project, Role
from projects.people.access import get_project
from projects.people.accounts.models import User
from projects.squads.models import Member, name_key


def get_member(user: User, project_id: UUID, name: str, role: Role = Role.VIEWER) -> Member:
    return member_named(get_project(user, project_id, role), name)


def member_named(project: Project, name: str) -> Member:
    for member in project.members.all():
        if name_key(member.name) == name_key(name):
            return member
    raise Http404
