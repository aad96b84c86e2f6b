from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.access import acting_user, get_project
from projects.accounts.models import User
from projects.models import Project, Role
from runs.automation import actions
from runs.automation.models import Automation, Firing
from runs.automation.representation import forecast_of, outcome_of, status_of
from runs.automation.serializers import (
    ConfirmationSerializer,
    EventSerializer,
    FilterSerializer,
    FiringSerializer,
    PolicySerializer,
)


class Status(APIView):
    def get(self, request: Request, project_id: UUID) -> Response:
        """Whether triggers fire, what is ready, and each automated workflow."""
        return _status(get_project(acting_user(request), project_id))


class Activate(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        user, project = _as(Role.OWNER, request, project_id)
        actions.activate(user, project)
        return _status(project)


class Deactivate(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        user, project = _as(Role.OWNER, request, project_id)
        actions.deactivate(user, project)
        return _status(project)


class Confirm(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        """Let one version of a cloned project's workflow run unattended."""
        user, project = _as(Role.OWNER, request, project_id)
        actions.confirm_workflow(user, project, **_read(ConfirmationSerializer, request.data))
        return _status(project)


class Settings(APIView):
    def put(self, request: Request, project_id: UUID) -> Response:
        user, project = _as(Role.OWNER, request, project_id)
        actions.set_comment_policy(user, project, **_read(PolicySerializer, request.data))
        return _status(project)


class Firings(generics.ListAPIView[Firing]):
    """The firing log, newest first."""

    serializer_class = FiringSerializer

    def get_queryset(self) -> QuerySet[Firing]:
        project = get_project(acting_user(self.request), self.kwargs["project_id"])
        wanted = _read(FilterSerializer, self.request.query_params)
        return project.firings.filter(**wanted).select_related("task")


class Trial(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        """What each event trigger would make of a sample payload. Nothing fires."""
        user, project = _as(Role.CONTRIBUTOR, request, project_id)
        body = _read(EventSerializer, request.data)
        forecasts = actions.try_event(user, project, body["event_name"], body["payload"] or {})
        return Response({"workflows": [forecast_of(each) for each in forecasts]})


class WorkflowEvents(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        """Fire the workflows that wait for an event of this name, once for each dedupe key."""
        user, project = _as(Role.CONTRIBUTOR, request, project_id)
        body = _read(EventSerializer, request.data)
        name, key = body["event_name"], body["dedupe_key"] or ""
        firings = actions.announce_event(user, project, name, key, body["payload"])
        logged = FiringSerializer(firings, many=True).data
        return Response({**outcome_of(firings), "firings": logged})


class WorkflowWebhook(APIView):
    def post(self, request: Request, project_id: UUID, key: str) -> Response:
        """Create the workflow's webhook, or give it a new secret. The secret is shown once."""
        user, project = _as(Role.OWNER, request, project_id)
        webhook, secret = actions.issue_webhook(user, project, key)
        body = {"url": request.build_absolute_uri(webhook.path), "secret": secret}
        return Response(body, status.HTTP_201_CREATED, headers={"Cache-Control": "no-store"})

    def delete(self, request: Request, project_id: UUID, key: str) -> Response:
        actions.delete_webhook(*_as(Role.OWNER, request, project_id), key)
        return Response(status=status.HTTP_204_NO_CONTENT)


def _as(role: Role, request: Request, project_id: UUID) -> tuple[User, Project]:
    user = acting_user(request)
    return user, get_project(user, project_id, role)


def _read(serializer: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    body = serializer(data=data)
    body.is_valid(raise_exception=True)
    return dict(body.validated_data)


def _status(project: Project) -> Response:
    return Response(status_of(Automation.of(project)))
