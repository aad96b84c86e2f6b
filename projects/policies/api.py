from dataclasses import asdict
from typing import Any
from uuid import UUID

from drf_spectacular.utils import (
    extend_schema,
    extend_schema_view,
)
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.accounts.models import User
from projects.models import Project, Role
from projects.policies import actions, serializers
from projects.policies.detection import propose
from projects.policies.reading import host_access, inspect_settings, review_policy


class SettingView(GenericAPIView[Any]):
    """One part of a project's settings, which any member may read."""

    def read(self, project: Project) -> object:
        raise NotImplementedError

    def get(self, request: Request, project_id: UUID) -> Response:
        project = get_project(acting_user(request), project_id)
        return Response(self.get_serializer(self.read(project)).data)


class EditableSettingView(SettingView):
    def save(self, user: User, project: Project, values: dict[str, Any]) -> None:
        raise NotImplementedError

    def patch(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.OWNER)
        changes = self.get_serializer(data=request.data, partial=True)
        changes.is_valid(raise_exception=True)
        current = self.get_serializer(self.read(project)).data
        self.save(user, project, {**current, **changes.validated_data})
        return self.get(request, project_id)


@extend_schema_view(get=extend_schema(summary="Read the settings file"))
class SettingsFileView(SettingView):
    serializer_class = serializers.SettingsFileSerializer

    def read(self, project: Project) -> object:
        return inspect_settings(project)


@extend_schema_view(get=extend_schema(summary="Suggest setup and checks from the repository"))
class ProposalView(SettingView):
    serializer_class = serializers.ProposalSerializer

    def read(self, project: Project) -> object:
        return propose(project.path)


@extend_schema_view(
    get=extend_schema(summary="Read setup and checks"),
    patch=extend_schema(summary="Change setup and checks", request=serializers.CommandsSerializer),
)
class CommandsView(EditableSettingView):
    serializer_class = serializers.CommandsSerializer

    def read(self, project: Project) -> object:
        settings = inspect_settings(project).settings
        return {"setup": settings.setup, "checks": settings.default_checks}

    def save(self, user: User, project: Project, values: dict[str, Any]) -> None:
        actions.save_commands(user, project, **values)


@extend_schema_view(
    get=extend_schema(summary="Read the budget"),
    patch=extend_schema(summary="Change the budget", request=serializers.BudgetSerializer),
)
class BudgetView(EditableSettingView):
    serializer_class = serializers.BudgetSerializer

    def read(self, project: Project) -> object:
        settings = inspect_settings(project).settings
        return vars(settings) | asdict(settings.budget)

    def save(self, user: User, project: Project, values: dict[str, Any]) -> None:
        actions.save_budget(user, project, **values)


@extend_schema_view(
    get=extend_schema(summary="Read the sandbox policy"),
    patch=extend_schema(
        summary="Change the sandbox policy", request=serializers.SandboxPolicySerializer
    ),
)
class SandboxPolicyView(EditableSettingView):
    serializer_class = serializers.SandboxPolicySerializer

    def read(self, project: Project) -> object:
        return inspect_settings(project).settings.sandbox

    def save(self, user: User, project: Project, values: dict[str, Any]) -> None:
        actions.save_sandbox_policy(user, project, **values)


@extend_schema_view(
    get=extend_schema(summary="Read the review policy"),
    patch=extend_schema(
        summary="Change the review policy", request=serializers.ReviewPolicySerializer
    ),
)
class ReviewPolicyView(EditableSettingView):
    serializer_class = serializers.ReviewPolicySerializer

    def read(self, project: Project) -> object:
        return review_policy(project)

    def save(self, user: User, project: Project, values: dict[str, Any]) -> None:
        actions.save_review_policy(user, project, **values)


@extend_schema_view(
    get=extend_schema(summary="Read access to the host"),
    patch=extend_schema(
        summary="Change access to the host", request=serializers.HostAccessSerializer
    ),
)
class HostAccessView(EditableSettingView):
    serializer_class = serializers.HostAccessSerializer

    def read(self, project: Project) -> object:
        return host_access(project)

    def save(self, user: User, project: Project, values: dict[str, Any]) -> None:
        actions.save_host_access(user, project, **values)


class ConfirmationView(GenericAPIView[Any]):
    serializer_class = serializers.SettingsConfirmationSerializer

    @extend_schema(
        summary="Confirm a cloned project's settings file",
        request=serializers.SettingsConfirmationSerializer,
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.OWNER)
        body = self.get_serializer(data=request.data)
        body.is_valid(raise_exception=True)
        actions.confirm_settings(user, project, body.validated_data["digest"])
        return Response(body.data)
