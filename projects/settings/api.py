from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.settings import actions
from projects.settings.detection import propose
from projects.settings.reading import host_access, inspect_settings, review_policy
from projects.settings.serializers import (
    BudgetSerializer,
    CommandsSerializer,
    HostAccessSerializer,
    ProposalSerializer,
    ReviewPolicySerializer,
    SandboxPolicySerializer,
    SettingsConfirmationSerializer,
    SettingsFileSerializer,
    WebPolicySerializer,
)
from projects.web.rest.bodies import SettingSerializer, validated


class SettingsFile(ProjectView):
    @extend_schema(summary="Read the settings file", responses=SettingsFileSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(SettingsFileSerializer(inspect_settings(self.project)).data)


class Proposal(ProjectView):
    @extend_schema(
        summary="Suggest setup and checks from the repository", responses=ProposalSerializer
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(ProposalSerializer(propose(self.project.folder_path)).data)


class Setting(ProjectView):
    """A PATCH lays what it names over what a GET gives, and saves the whole."""

    write_role = Role.OWNER
    shape: type[SettingSerializer]
    save: Callable[..., None]

    def read(self) -> object:
        raise NotImplementedError

    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(self.shape(self.read()).data)

    def patch(self, request: Request, project_id: UUID) -> Response:
        changes = validated(self.shape, request.data, partial=True)
        self.save(self.user, self.project, **self.shape(self.read()).data | changes)
        return self.get(request, project_id)


def _documented(subject: str, shape: type[SettingSerializer]) -> Callable[[Any], Any]:
    return extend_schema_view(
        get=extend_schema(summary=f"Read {subject}", responses=shape),
        patch=extend_schema(summary=f"Change {subject}", request=shape, responses=shape),
    )


@_documented("setup and checks", CommandsSerializer)
class Commands(Setting):
    shape = CommandsSerializer
    save = staticmethod(actions.save_commands)

    def read(self) -> object:
        settings = inspect_settings(self.project).settings
        return {"setup": settings.setup, "checks": settings.default_checks}


@_documented("the budget", BudgetSerializer)
class Budget(Setting):
    shape = BudgetSerializer
    save = staticmethod(actions.save_budget)

    def read(self) -> object:
        settings = inspect_settings(self.project).settings
        return vars(settings) | asdict(settings.budget)


@_documented("the sandbox policy", SandboxPolicySerializer)
class SandboxPolicy(Setting):
    shape = SandboxPolicySerializer
    save = staticmethod(actions.save_sandbox_policy)

    def read(self) -> object:
        return inspect_settings(self.project).settings.sandbox


@_documented("what agents may open on the web", WebPolicySerializer)
class WebPolicy(Setting):
    shape = WebPolicySerializer
    save = staticmethod(actions.save_web_policy)

    def read(self) -> object:
        return inspect_settings(self.project).settings.web


@_documented("the review policy", ReviewPolicySerializer)
class ReviewPolicy(Setting):
    shape = ReviewPolicySerializer
    save = staticmethod(actions.save_review_policy)

    def read(self) -> object:
        return review_policy(self.project)


@_documented("access to the host", HostAccessSerializer)
class HostAccess(Setting):
    shape = HostAccessSerializer
    save = staticmethod(actions.save_host_access)

    def read(self) -> object:
        return host_access(self.project)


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
