from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from memory import rest
from memory.actors import require_agent
from memory.messages import delivery, sending
from memory.messages.models import Message, Status


class MessageSerializer(serializers.ModelSerializer[Message]):
    class Meta:
        model = Message
        fields = [
            *("id", "sender", "sender_run_id", "recipient", "target_run_id", "content"),
            *("thread_id", "reply_to_id", "reference_kind", "reference_id", "status", "error"),
            *("created_at", "expires_at", "claimed_until", "delivered_at", "acknowledged_at"),
        ]


class Target(serializers.Serializer[Any]):
    target_run_id = serializers.UUIDField(required=False)


class NewMessage(Target):
    recipient = serializers.CharField()
    content = serializers.CharField()
    idempotency_key = rest.optional_text()
    reply_to_id = serializers.UUIDField(required=False)
    reference_kind = serializers.ChoiceField(Message.Reference.choices, required=False)
    reference_id = rest.optional_text()
    expires_at = serializers.DateTimeField(required=False)


class Claimed(serializers.Serializer[Any]):
    items = MessageSerializer(many=True)


class MessageQuery(serializers.Serializer[Any]):
    status = serializers.ChoiceField(Status.choices, required=False)
    recipient = serializers.CharField(source="recipient__iexact", required=False)


class Messages(rest.MemoryView[Message]):
    serializer_class = MessageSerializer

    def get_queryset(self) -> QuerySet[Message]:
        delivery.reconcile(self.project)
        return Message.objects.filter(project=self.project).visible_to(self.actor)


@extend_schema_view(
    get=extend_schema(summary="List messages between agents", parameters=[MessageQuery])
)
class MessagesView(Messages, ListAPIView[Message]):
    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**self.query(MessageQuery))

    @extend_schema(
        summary="Send a message, as an agent",
        request=NewMessage,
        responses={201: MessageSerializer},
    )
    def post(self, request: Request, **route: Any) -> Response:
        agent = require_agent(self.actor)
        return self.show(sending.send_message(agent, **self.body(NewMessage)), 201)


@extend_schema_view(get=extend_schema(summary="Read a message"))
class MessageView(Messages, RetrieveAPIView[Message]):
    pass


class ClaimView(Messages):
    @extend_schema(summary="Claim waiting messages, as their recipient", responses=Claimed)
    def post(self, request: Request, **route: Any) -> Response:
        claimed = delivery.claim_messages(self.actor)
        return Response(Claimed({"items": claimed}).data)


class DeliverView(Messages):
    @extend_schema(summary="Mark a message as delivered")
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(delivery.mark_delivered)


class AcknowledgeView(Messages):
    @extend_schema(summary="Acknowledge a message")
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(delivery.acknowledge_message)


class RetryView(Messages):
    @extend_schema(summary="Send an expired or undeliverable message again", request=Target)
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(sending.retry_message, Target)
