from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import (
    extend_schema,
    extend_schema_view,
)
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.access import acting_user, get_project
from projects.accounts.models import User
from projects.models import Project, Role
from projects.rest.bodies import validated
from runs.automation import actions
from runs.automation.models import Automation, Firing
from runs.automation.representation import AutomationStatus, EventOutcome, Forecasts, IssuedWebhook
from runs.automation.serializers import (
    CommentPolicySerializer,
    FilterSerializer,
    FiringSerializer,
    WorkflowConfirmationSerializer,
    WorkflowEventSerializer,
)


class Status(APIView):
    @extend_schema(summary="Read the state of automation", responses=AutomationStatus)
    def get(self, request: Request, project_id: UUID) -> Response:
        """Whether triggers fire, what is ready, and each automated workflow."""
        return _status(get_project(acting_user(request), project_id))


class Activate(APIView):
    @extend_schema(summary="Switch triggers on", responses=AutomationStatus)
    def post(self, request: Request, project_id: UUID) -> Response:
        user, project = _as(Role.OWNER, request, project_id)
        actions.activate(user, project)
        return _status(project)


class Deactivate(APIView):
    @extend_schema(summary="Switch triggers off", responses=AutomationStatus)
    def post(self, request: Request, project_id: UUID) -> Response:
        user, project = _as(Role.OWNER, request, project_id)
        actions.deactivate(user, project)
        return _status(project)


class Confirm(APIView):
    @extend_schema(
        summary="Confirm a workflow",
        request=WorkflowConfirmationSerializer,
        responses=AutomationStatus,
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        """Let one version of a cloned project's workflow run unattended."""
        user, project = _as(Role.OWNER, request, project_id)
        actions.confirm_workflow(
            user, project, **validated(WorkflowConfirmationSerializer, request.data)
        )
        return _status(project)


class Settings(APIView):
    @extend_schema(
        summary="Say whose comments may start a run",
        request=CommentPolicySerializer,
        responses=AutomationStatus,
    )
    def put(self, request: Request, project_id: UUID) -> Response:
        user, project = _as(Role.OWNER, request, project_id)
        actions.set_comment_policy(
            user, project, **validated(CommentPolicySerializer, request.data)
        )
        return _status(project)


@extend_schema_view(
    get=extend_schema(summary="List firings, newest first", parameters=[FilterSerializer])
)
class Firings(generics.ListAPIView[Firing]):
    """The firing log, newest first."""

    serializer_class = FiringSerializer

    def get_queryset(self) -> QuerySet[Firing]:
        project = get_project(acting_user(self.request), self.kwargs["project_id"])
        wanted = validated(FilterSerializer, self.request.query_params)
        return project.firings.filter(**wanted).select_related("task")


class Trial(APIView):
    @extend_schema(
        summary="Try a sample event", request=WorkflowEventSerializer, responses=Forecasts
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        """What each event trigger would make of a sample payload. Nothing fires."""
        user, project = _as(Role.CONTRIBUTOR, request, project_id)
        body = validated(WorkflowEventSerializer, request.data)
        name, payload = body["event_name"], body["payload"] or {}
        forecasts = actions.try_event(user, project, name, payload, body["inputs"])
        return Response(Forecasts({"workflows": forecasts}).data)


class WorkflowEvents(APIView):
    @extend_schema(
        summary="Announce an event", request=WorkflowEventSerializer, responses=EventOutcome
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        """Fire the workflows that wait for an event of this name, once for each dedupe key."""
        user, project = _as(Role.CONTRIBUTOR, request, project_id)
        body = validated(WorkflowEventSerializer, request.data)
        name, key = body["event_name"], body["dedupe_key"] or ""
        firings = actions.announce_event(user, project, name, key, body["payload"], body["inputs"])
        return Response(EventOutcome(firings).data)


class WorkflowWebhook(APIView):
    @extend_schema(summary="Issue a workflow's webhook", responses={201: IssuedWebhook})
    def post(self, request: Request, project_id: UUID, key: str) -> Response:
        """Create the workflow's webhook, or give it a new secret. The secret is shown once."""
        user, project = _as(Role.OWNER, request, project_id)
        webhook, secret = actions.issue_webhook(user, project, key)
        body = IssuedWebhook(
            {"url": request.build_absolute_uri(webhook.path), "secret": secret}
        ).data
        return Response(body, status.HTTP_201_CREATED, headers={"Cache-Control": "no-store"})

    @extend_schema(summary="Delete a workflow's webhook", responses={204: None})
    def delete(self, request: Request, project_id: UUID, key: str) -> Response:
        actions.delete_webhook(*_as(Role.OWNER, request, project_id), key)
        return Response(status=status.HTTP_204_NO_CONTENT)


def _as(role: Role, request: Request, project_id: UUID) -> tuple[User, Project]:
    user = acting_user(request)
    return user, get_project(user, project_id, role)


def _status(project: Project) -> Response:
    return Response(AutomationStatus(Automation.of(project)).data)
