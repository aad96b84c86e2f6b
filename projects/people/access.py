"""Who may do what. To an outsider a project does not exist; a member is told the role they lack."""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from projects.models import Project, Role
from projects.people.accounts.models import User


class UserRequest(HttpRequest):
    """What a page's view gets, since ``LoginRequiredMiddleware`` has sent everyone else away."""

    user: User


def acting_user(request: HttpRequest | Request) -> User:
    """For REST and the admin, whose base classes fix the type of the request."""
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def get_project(user: User, project_id: UUID, role: Role = Role.VIEWER) -> Project:
    project = get_object_or_404(Project.objects.accessible_to(user), pk=project_id)
    if role > Role.VIEWER:
        require_role(user, project, role)
    return project


def require_role(user: User, project: Project, role: Role) -> None:
    if role > Role.VIEWER:
        require_writer(user)
    if (project.role_of(user) or 0) < role:
        raise PermissionDenied(f"This needs the {role.label} role in the project.")


def require_writer(user: User) -> None:
    """For a write that even a viewer may make."""
    if user.scope.read_only:
        raise PermissionDenied("This API token is read-only.")


def require_full_scope(user: User) -> None:
    """For whatever reaches beyond any one project."""
    require_writer(user)
    if user.scope.project_id:
        raise PermissionDenied("This API token is limited to one project.")


def require_site_admin(user: User) -> None:
    require_full_scope(user)
    if not user.is_superuser:
        raise PermissionDenied("Only a site admin can do this.")
