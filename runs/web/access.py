from uuid import UUID

from django.shortcuts import get_object_or_404

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.authentication import reauthenticate
from projects.people.accounts.models import User
from projects.people.project_view import ProjectView
from runs.models import Run


def get_run(user: User, run_id: UUID, role: Role = Role.VIEWER) -> Run:
    """A run that the user may see. The actions check whether they may also change it."""
    run = get_object_or_404(Run.objects.accessible_to(user).select_related("project"), pk=run_id)
    if role > Role.VIEWER:
        require_role(user, run.project, role)
    return run


def may_still_watch(user: User, project: Project) -> bool:
    """An open stream asks again and again, since a role or a token can go while it lasts."""
    current = reauthenticate(user)
    return current is not None and project.role_of(current) is not None


class RunView(ProjectView):
    """A view below a run, which is in reach for the members of its project."""

    run: Run

    def find_project(self) -> Project:
        self.run = get_run(self.user, self.kwargs["run_id"])
        return self.run.project
