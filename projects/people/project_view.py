"""The base of every REST view below a project.

A view is a class with one handler for each method. A handler validates the body, calls an action
and serializes the answer. A list that is paged also takes REST framework's ``ListAPIView``.
"""

from typing import Any

from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.views import APIView

from projects.models import Project, Role
from projects.people.access import acting_user, get_project, require_role
from projects.people.accounts.models import User


class ProjectView(APIView):
    """An outsider gets 404, and a member without the role 403, before any handler runs."""

    read_role = Role.VIEWER
    write_role = Role.VIEWER
    """Raise it to refuse before the body is read. Each action checks its own role in any case."""

    user: User
    project: Project

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method == "OPTIONS" or request.method not in self.allowed_methods:
            return  # These answers are the same for every project.
        self.user, role = acting_user(request), self.required_role()
        self.project = self.find_project()
        if role > Role.VIEWER:
            require_role(self.user, self.project, role)

    def required_role(self) -> Role:
        return self.read_role if self.request.method in SAFE_METHODS else self.write_role

    def find_project(self) -> Project:
        return get_project(self.user, self.kwargs["project_id"])
