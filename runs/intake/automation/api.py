from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import status
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated
from runs.intake.automation import actions
from runs.intake.automation.models import Automation, Firing
from runs.intake.automation.representation import (
    AutomationStatus,
    EventOutcome,
    Forecasts,
    IssuedWebhook,
)
from runs.intake.automation.serializers import (
    CommentPolicySerializer,
    FilterSerializer,
    FiringSerializer,
    WorkflowConfirmationSerializer,
    WorkflowEventSerializer,
)


class AutomationView(ProjectView):
    write_role = Role.OWNER
    serializer_class = AutomationStatus

    def status(self) -> Response:
        return Response(AutomationStatus(Automation.of(self.project)).data)


class Status(AutomationView):
    @extend_schema(summary="Read the state of automation")
    def get(self, request: Request, project_id: UUID) -> Response:
        """Whether triggers fire, what is ready, and each automated workflow."""
        return self.status()


class Activate(AutomationView):
    @extend_schema(summary="Switch triggers on")
    def post(self, request: Request, project_id: UUID) -> Response:
        actions.activate(self.user, self.project)
        return self.status()


class Deactivate(AutomationView):
    @extend_schema(summary="Switch triggers off")
    def post(self, request: Request, project_id: UUID) -> Response:
        actions.deactivate(self.user, self.project)
        return self.status()


class Confirm(AutomationView):
    @extend_schema(summary="Confirm a workflow", request=WorkflowConfirmationSerializer)
    def post(self, request: Request, project_id: UUID) -> Response:
        """Let one version of a cloned project's workflow run unattended."""
        body = validated(WorkflowConfirmationSerializer, request.data)
        actions.confirm_workflow(self.user, self.project, **body)
        return self.status()


class Settings(AutomationView):
    @extend_schema(summary="Say whose comments may start a run", request=CommentPolicySerializer)
    def put(self, request: Request, project_id: UUID) -> Response:
        body = validated(CommentPolicySerializer, request.data)
        actions.set_comment_policy(self.user, self.project, **body)
        return self.status()


@extend_schema_view(
    get=extend_schema(summary="List firings, newest first", parameters=[FilterSerializer])
)
class Firings(ProjectView, ListAPIView[Firing]):
    """The firing log, newest first."""

    serializer_class = FiringSerializer

    def get_queryset(self) -> QuerySet[Firing]:
        wanted = validated(FilterSerializer, self.request.query_params)
        return self.project.firings.filter(**wanted).select_related("task", "earlier_task")


class Trial(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Try a sample event", request=WorkflowEventSerializer, responses=Forecasts
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        """What each event trigger would make of a sample payload. Nothing fires."""
        body = validated(WorkflowEventSerializer, request.data)
        name, payload = body["event_name"], body["payload"] or {}
        forecasts = actions.try_event(self.user, self.project, name, payload, body["inputs"])
        return Response(Forecasts({"workflows": forecasts}).data)


class WorkflowEvents(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Announce an event", request=WorkflowEventSerializer, responses=EventOutcome
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        """Fire the workflows that wait for an event of this name, once for each dedupe key."""
        body = validated(WorkflowEventSerializer, request.data)
        name, key = body["event_name"], body["dedupe_key"]
        firings = actions.announce_event(
            self.user, self.project, name, key, body["payload"], body["inputs"]
        )
        return Response(EventOutcome(firings).data)


class WorkflowWebhook(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Issue a workflow's webhook", responses={201: IssuedWebhook})
    def post(self, request: Request, project_id: UUID, key: str) -> Response:
        """Create the workflow's webhook, or give it a new secret. The secret is shown once."""
        webhook, secret = actions.issue_webhook(self.user, self.project, key)
        url = request.build_absolute_uri(webhook.path)
        body = IssuedWebhook({"url": url, "secret": secret}).data
        return Response(body, status.HTTP_201_CREATED, headers={"Cache-Control": "no-store"})

    @extend_schema(summary="Delete a workflow's webhook", responses={204: None})
    def delete(self, request: Request, project_id: UUID, key: str) -> Response:
        actions.delete_webhook(self.user, self.project, key)
        return Response(status=status.HTTP_204_NO_CONTENT)
