from copy import copy
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, status
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.base.outbound import MAX_URL_LENGTH
from projects.people.access import acting_user, require_full_scope
from projects.web.rest.bodies import SettingSerializer, StrictSerializer, validated
from runs.intake.board.waiting import waiting_on
from runs.models import PendingRequest
from runs.ops.notifications import actions
from runs.ops.notifications.models import Channel, Preferences


class NotificationChoicesSerializer(SettingSerializer):
    about = serializers.ChoiceField(Preferences.About.values)
    browser = serializers.BooleanField()
    email = serializers.CharField(allow_blank=True, max_length=254)


class NotificationSettingsSerializer(serializers.ModelSerializer[Preferences]):
    email = serializers.CharField(source="user.email", allow_blank=True)

    class Meta:
        model = Preferences
        fields = read_only_fields = ["about", "browser", "email", "chat_service", "allow_private"]


class ChatAddressSerializer(StrictSerializer):
    chat_url = serializers.CharField(max_length=MAX_URL_LENGTH, help_text="It is never shown.")
    allow_private = serializers.BooleanField(default=False)


class NotificationTestSerializer(serializers.Serializer[Any]):
    channel = serializers.ChoiceField(Channel.values, write_only=True)
    result = serializers.CharField(read_only=True)


class WaitSerializer(serializers.ModelSerializer[PendingRequest]):
    request_id = serializers.UUIDField(source="pk")
    project_id = serializers.UUIDField(source="run.project_id")
    run_id = serializers.UUIDField(help_text="The run to answer.")
    parent_run_id = serializers.UUIDField(source="run.parent_id", allow_null=True)
    title = serializers.CharField(source="run.title")
    taken_over_at = serializers.DateTimeField(source="run.taken_over_at", allow_null=True)

    class Meta:
        model = PendingRequest
        fields = [
            *("request_id", "project_id", "run_id", "parent_run_id", "title"),
            *("kind", "message", "taken_over_at", "created_at"),
        ]


class NotificationSettings(APIView):
    @extend_schema(summary="Read how you are notified", responses=NotificationSettingsSerializer)
    def get(self, request: Request) -> Response:
        return _settings(request)

    @extend_schema(
        summary="Change how you are notified",
        request=NotificationChoicesSerializer,
        responses=NotificationSettingsSerializer,
    )
    def patch(self, request: Request) -> Response:
        changes = validated(NotificationChoicesSerializer, request.data, partial=True)
        actions.save_preferences(acting_user(request), **changes)
        return _settings(request)


class ChatAddress(APIView):
    @extend_schema(
        summary="Set your chat address",
        request=ChatAddressSerializer,
        responses=NotificationSettingsSerializer,
    )
    def put(self, request: Request) -> Response:
        actions.connect_chat(acting_user(request), **validated(ChatAddressSerializer, request.data))
        return _settings(request)

    @extend_schema(summary="Remove your chat address", responses={204: None})
    def delete(self, request: Request) -> Response:
        actions.disconnect_chat(acting_user(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class NotificationTest(APIView):
    @extend_schema(
        summary="Send yourself a test",
        request=NotificationTestSerializer,
        responses=NotificationTestSerializer,
    )
    def post(self, request: Request) -> Response:
        channel = Channel(validated(NotificationTestSerializer, request.data)["channel"])
        return Response({"result": actions.send_test(acting_user(request), channel)})


@extend_schema_view(get=extend_schema(summary="List what waits for you"))
class NeedsYou(ListAPIView[PendingRequest]):
    serializer_class = WaitSerializer

    def get_queryset(self) -> QuerySet[PendingRequest]:
        user = copy(acting_user(self.request))
        user.scope = replace(user.scope, read_only=False)  # Its holder could answer them.
        return waiting_on(user).select_related("run")


def _settings(request: Request) -> Response:
    """A token for one project, or for reading, does not learn a person's address."""
    require_full_scope(user := acting_user(request))
    return Response(NotificationSettingsSerializer(Preferences.of(user)).data)
