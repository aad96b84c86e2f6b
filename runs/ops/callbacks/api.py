from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, status
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated
from runs.ops.callbacks import actions
from runs.ops.callbacks.models import Endpoint, Notification, Occasion

# A receiver is sent no other kind of event unless it asks for it.
DEFAULT_EVENTS = [Occasion.SUCCEEDED.value, Occasion.FAILED.value, Occasion.NEEDS_REVIEW.value]


class EndpointSerializer(serializers.ModelSerializer[Endpoint]):
    callback_id = serializers.IntegerField(source="pk", read_only=True)
    events = serializers.ListField(child=serializers.CharField(), default=DEFAULT_EVENTS)
    workflow_id = serializers.CharField(
        max_length=255,
        allow_null=True,
        allow_blank=True,
        default="",
        help_text="Only this workflow's runs call it. Empty for every run.",
    )

    def validate_workflow_id(self, workflow_id: str | None) -> str:
        return workflow_id or ""

    class Meta:
        model = Endpoint
        fields = ["callback_id", "url", "events", "workflow_id", "allow_private", "created_at"]


class NewEndpointSerializer(EndpointSerializer):
    secret = serializers.CharField(
        read_only=True, help_text="Signs each delivery. It is shown once."
    )

    class Meta(EndpointSerializer.Meta):
        fields = [*EndpointSerializer.Meta.fields, "secret"]


class EndpointsSerializer(serializers.Serializer[Any]):
    callbacks = EndpointSerializer(many=True)


class NotificationSerializer(serializers.ModelSerializer[Notification]):
    delivery_id = serializers.UUIDField(source="pk")
    callback_id = serializers.IntegerField(source="endpoint_id", allow_null=True)
    run_id = serializers.UUIDField(allow_null=True)
    destination = serializers.CharField()
    payload = serializers.DictField()

    class Meta:
        model = Notification
        fields = [
            *("delivery_id", "callback_id", "run_id", "destination", "channel"),
            *("event", "payload", "status", "attempts", "result", "created_at"),
        ]


class EndpointList(ProjectView):
    read_role = write_role = Role.OWNER

    @extend_schema(summary="List callbacks", responses=EndpointsSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        endpoints = self.project.callbacks.all()
        return Response(EndpointsSerializer({"callbacks": endpoints}).data)

    @extend_schema(
        summary="Add a callback", request=EndpointSerializer, responses={201: NewEndpointSerializer}
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        body = validated(EndpointSerializer, request.data)
        endpoint, secret = actions.add_endpoint(self.user, self.project, **body)
        created = {**EndpointSerializer(endpoint).data, "secret": secret}
        return Response(created, status.HTTP_201_CREATED)


class EndpointDetail(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Remove a callback", responses={204: None})
    def delete(self, request: Request, project_id: UUID, endpoint_id: int) -> Response:
        endpoint = get_object_or_404(self.project.callbacks, pk=endpoint_id)
        actions.remove_endpoint(self.user, endpoint)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Ping(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Send a test delivery", responses=NotificationSerializer)
    def post(self, request: Request, project_id: UUID, endpoint_id: int) -> Response:
        endpoint = get_object_or_404(self.project.callbacks, pk=endpoint_id)
        return Response(NotificationSerializer(actions.ping(self.user, endpoint)).data)


@extend_schema_view(get=extend_schema(summary="List deliveries"))
class NotificationList(ProjectView, ListAPIView[Notification]):
    read_role = Role.OWNER
    serializer_class = NotificationSerializer

    def get_queryset(self) -> QuerySet[Notification]:
        return self.project.notifications.select_related("endpoint", "recipient")
