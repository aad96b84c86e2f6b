"""The addresses that other systems post to. A signature stands in for signing in."""

import hashlib
import hmac
import re
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.base.secrets.encryption import decrypt
from projects.refusals import Refusal, TooLarge
from projects.web.openapi.errors import errors
from runs.intake.automation import github
from runs.intake.automation.firing import Occasion, fire, own_entries
from runs.intake.automation.models import Automation, Firing, Webhook
from runs.intake.automation.representation import DeliveryOutcome, WebhookOutcome
from runs.intake.forge.polling import look_after_delivery
from workflows.triggers.events import (
    KINDS,
    MAX_PAYLOAD_BYTES,
    InvalidPayload,
    Payload,
    read_payload,
    storable,
)


class Unsigned(Refusal):
    status = 401


SIGNATURE = OpenApiParameter(
    "X-Hub-Signature-256",
    str,
    "header",
    required=True,
    description="sha256= and the body's HMAC under the webhook's secret.",
)


class Receiver(APIView):
    authentication_classes = ()
    permission_classes = ()
    throttle_classes = ()  # GitHub never repeats a refused delivery, and firings have their limits.

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        limit = settings.LARGE_BODY_LIMITS.get(request.path, MAX_PAYLOAD_BYTES)
        self.body = request.read(limit + 1)
        if len(self.body) > limit:
            raise TooLarge(f"A delivery can have {limit:,} bytes at most.")

    def require_signature(self, secret: str) -> None:
        expected = "sha256=" + hmac.new(secret.encode(), self.body, "sha256").hexdigest()
        given = self.request.headers.get("X-Hub-Signature-256", "")
        # Anyone can sign with an empty secret.
        if not (secret and hmac.compare_digest(given.encode(errors="replace"), expected.encode())):
            raise Unsigned(
                "invalid_signature",
                "X-Hub-Signature-256 must be 'sha256=' and the body's HMAC under this webhook's "
                "secret. Check that both sides have the same one.",
            )

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Answer in JSON, whatever the sender says that it accepts."""
        return super().perform_content_negotiation(request, force=True)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, InvalidPayload):
            exc = Refusal("invalid_payload", str(exc))
        return super().handle_exception(exc)


class GitHubWebhook(Receiver):
    @extend_schema(
        summary="Receive a delivery from GitHub or Gitea",
        parameters=[
            SIGNATURE,
            OpenApiParameter("X-GitHub-Event", str, "header", required=True),
            OpenApiParameter("X-GitHub-Delivery", str, "header", required=True),
        ],
        request={"application/json": dict, "application/x-www-form-urlencoded": dict},
        responses={
            200: DeliveryOutcome,
            204: OpenApiResponse(description="It was received before."),
            **errors(401),
        },
    )
    def post(self, request: Request) -> Response:
        self.require_signature(settings.AGENTWEAVER_GITHUB_WEBHOOK_SECRET)
        kind, delivery_id = (
            _header(request, "X-GitHub-Event"),
            _header(request, "X-GitHub-Delivery"),
        )
        payload = _github_payload(request.content_type, self.body)
        # Gitea words its events differently, so its deliveries only say that it is time to look.
        is_from_gitea = "X-Gitea-Event" in request.headers or "X-Forgejo-Event" in request.headers
        is_heard = kind in KINDS and not is_from_gitea
        try:
            # A ping, like any other event that starts nothing, is only acknowledged.
            firings = github.receive(delivery_id, kind, payload) if is_heard else []
        except github.Replayed:
            return Response(status=204)
        look_after_delivery(payload, is_from_gitea=is_from_gitea)
        return Response(DeliveryOutcome(firings).data)


class WorkflowWebhook(Receiver):
    @extend_schema(
        summary="Start a workflow by its webhook",
        parameters=[SIGNATURE],
        request=dict,
        responses={200: WebhookOutcome, **errors(401)},
    )
    def post(self, request: Request, webhook_id: UUID) -> Response:
        """A body fires once, or once for its `dedupe_key` if it has one."""
        webhook = get_object_or_404(Webhook, pk=webhook_id)
        self.require_signature(decrypt(webhook.encrypted_secret) or "")
        # The key is in the body, since a header is not signed and whoever replays could change it.
        payload = read_payload(self.body)
        key = payload.get("dedupe_key")
        if not isinstance(key, str | int | None):
            raise InvalidPayload("dedupe_key must be a string or a whole number.")
        identity = self.body if key in (None, "") else storable(str(key)).encode()
        digest = hashlib.sha256(identity).hexdigest()
        data = storable(self.body.decode("utf-8-sig", errors="replace"))
        occasion = Occasion(
            Firing.Source.WEBHOOK,
            digest,
            "Signed request",
            item=digest,
            data=data,
            inputs=payload.get("inputs"),
        )
        with transaction.atomic():
            automation = Automation.lock(webhook.project)
            entry = own_entries(webhook.project).get(webhook.workflow_id)
            firing = fire(automation, webhook.workflow_id, entry, occasion)
        return Response(WebhookOutcome([firing]).data)


def _header(request: Request, name: str) -> str:
    value = request.headers.get(name, "")
    if not re.fullmatch(r"[!-~]{1,100}", value):
        raise InvalidPayload(f"The header {name} is missing or malformed.")
    return value


def _github_payload(content_type: str, body: bytes) -> Payload:
    """GitHub sends JSON, or a form that has the JSON in its field `payload`."""
    if content_type.partition(";")[0].strip().lower() != "application/x-www-form-urlencoded":
        return read_payload(body)
    form = parse_qs(body.decode(errors="replace"))
    if "payload" not in form:
        raise InvalidPayload("A form-encoded delivery needs the field 'payload'.")
    return read_payload(form["payload"][0])
