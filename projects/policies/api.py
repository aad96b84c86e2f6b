from dataclasses import asdict
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.policies import actions
from projects.policies.detection import propose
from projects.policies.reading import host_access, inspect_settings, review_policy
from projects.policies.serializers import (
    BudgetSerializer,
    CommandsSerializer,
    HostAccessSerializer,
    ProposalSerializer,
    ReviewPolicySerializer,
    SandboxPolicySerializer,
    SettingsConfirmationSerializer,
    SettingsFileSerializer,
)
from projects.rest.bodies import validated
from projects.rest.views import ProjectView


class SettingsFile(ProjectView):
    @extend_schema(summary="Read the settings file", responses=SettingsFileSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(SettingsFileSerializer(inspect_settings(self.project)).data)


class Proposal(ProjectView):
    @extend_schema(
        summary="Suggest setup and checks from the repository", responses=ProposalSerializer
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(ProposalSerializer(propose(self.project.path)).data)


class Commands(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read setup and checks", responses=CommandsSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        settings = inspect_settings(self.project).settings
        commands = {"setup": settings.setup, "checks": settings.default_checks}
        return Response(CommandsSerializer(commands).data)

    @extend_schema(
        summary="Change setup and checks", request=CommandsSerializer, responses=CommandsSerializer
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        changes = validated(CommandsSerializer, request.data, partial=True)
        values = self.get(request, project_id).data | changes
        actions.save_commands(self.user, self.project, **values)
        return self.get(request, project_id)


class Budget(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read the budget", responses=BudgetSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        settings = inspect_settings(self.project).settings
        return Response(BudgetSerializer(vars(settings) | asdict(settings.budget)).data)

    @extend_schema(
        summary="Change the budget", request=BudgetSerializer, responses=BudgetSerializer
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        changes = validated(BudgetSerializer, request.data, partial=True)
        values = self.get(request, project_id).data | changes
        actions.save_budget(self.user, self.project, **values)
        return self.get(request, project_id)


class SandboxPolicy(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read the sandbox policy", responses=SandboxPolicySerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        settings = inspect_settings(self.project).settings
        return Response(SandboxPolicySerializer(settings.sandbox).data)

    @extend_schema(
        summary="Change the sandbox policy",
        request=SandboxPolicySerializer,
        responses=SandboxPolicySerializer,
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        changes = validated(SandboxPolicySerializer, request.data, partial=True)
        values = self.get(request, project_id).data | changes
        actions.save_sandbox_policy(self.user, self.project, **values)
        return self.get(request, project_id)


class ReviewPolicy(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read the review policy", responses=ReviewPolicySerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(ReviewPolicySerializer(review_policy(self.project)).data)

    @extend_schema(
        summary="Change the review policy",
        request=ReviewPolicySerializer,
        responses=ReviewPolicySerializer,
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        changes = validated(ReviewPolicySerializer, request.data, partial=True)
        values = self.get(request, project_id).data | changes
        actions.save_review_policy(self.user, self.project, **values)
        return self.get(request, project_id)


class HostAccess(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read access to the host", responses=HostAccessSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(HostAccessSerializer(host_access(self.project)).data)

    @extend_schema(
        summary="Change access to the host",
        request=HostAccessSerializer,
        responses=HostAccessSerializer,
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        changes = validated(HostAccessSerializer, request.data, partial=True)
        values = self.get(request, project_id).data | changes
        actions.save_host_access(self.user, self.project, **values)
        return self.get(request, project_id)


class Confirm(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Confirm a cloned project's settings file",
        request=SettingsConfirmationSerializer,
        responses=SettingsConfirmationSerializer,
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        body = validated(SettingsConfirmationSerializer, request.data)
        actions.confirm_settings(self.user, self.project, body["digest"])
        return Response(body)
