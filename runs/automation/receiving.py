"""The addresses that other systems post to. A signature stands in for signing in."""

import hashlib
import hmac
import re
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.csrf import csrf_exempt

from projects.errors import error_response
from projects.providers.encryption import decrypt
from projects.refusals import Refusal
from runs.automation import github
from runs.automation.firing import Occasion, fire, own_entries
from runs.automation.models import Automation, Firing, Webhook
from runs.automation.representation import outcome_of
from workflows.triggers.events import (
    KINDS,
    MAX_PAYLOAD_BYTES,
    InvalidPayload,
    Payload,
    read_payload,
    storable,
)

View = Callable[..., HttpResponse]


class Unsigned(Refusal):
    status = 401


def receiver(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.method != "POST":
            response = error_response(request, 405, "method_not_allowed", "Send a POST.")
            response["Allow"] = "POST"
            return response
        if len(request.body) > MAX_PAYLOAD_BYTES:
            message = f"A delivery can have {MAX_PAYLOAD_BYTES:,} bytes at most."
            return error_response(request, 413, "request_too_large", message)
        try:
            return view(request, **arguments)
        except InvalidPayload as error:
            return error_response(request, 400, "invalid_payload", str(error))

    return csrf_exempt(login_not_required(checked))


@receiver
def github_webhook(request: HttpRequest) -> HttpResponse:
    _require_signature(request, settings.AGENTWEAVER_GITHUB_WEBHOOK_SECRET)
    kind, delivery_id = _header(request, "X-GitHub-Event"), _header(request, "X-GitHub-Delivery")
    payload = _github_payload(request)
    try:
        # A ping, like any other event that starts nothing, is only acknowledged.
        firings = github.receive(delivery_id, kind, payload) if kind in KINDS else []
    except github.Replayed:
        return HttpResponse(status=204)
    return JsonResponse(outcome_of(firings))


@receiver
def workflow_webhook(request: HttpRequest, webhook_id: UUID) -> HttpResponse:
    webhook = get_object_or_404(Webhook, pk=webhook_id)
    _require_signature(request, decrypt(webhook.encrypted_secret) or "")
    # The key is in the body, since a header is not signed and whoever replays could change it.
    key = read_payload(request.body).get("dedupe_key")
    if not isinstance(key, str | int | None):
        raise InvalidPayload("dedupe_key must be a string or a whole number.")
    identity = request.body if key in (None, "") else storable(str(key)).encode()
    digest = hashlib.sha256(identity).hexdigest()
    data = storable(request.body.decode("utf-8-sig", errors="replace"))
    occasion = Occasion(Firing.Source.WEBHOOK, digest, "Signed request", data=data)
    with transaction.atomic():
        automation = Automation.lock(webhook.project)
        entry = own_entries(webhook.project).get(webhook.workflow_id)
        firing = fire(automation, webhook.workflow_id, entry, occasion)
    return JsonResponse({**outcome_of([firing]), "reason_code": firing.reason_code or None})


def _require_signature(request: HttpRequest, secret: str) -> None:
    expected = "sha256=" + hmac.new(secret.encode(), request.body, "sha256").hexdigest()
    given = request.headers.get("X-Hub-Signature-256", "")
    # Anyone can sign with an empty secret.
    if not (secret and hmac.compare_digest(given.encode(errors="replace"), expected.encode())):
        raise Unsigned(
            "invalid_signature",
            "X-Hub-Signature-256 must be 'sha256=' and the body's HMAC under this webhook's "
            "secret. Check that both sides have the same one.",
        )


def _header(request: HttpRequest, name: str) -> str:
    value = request.headers.get(name, "")
    if not re.fullmatch(r"[!-~]{1,100}", value):
        raise InvalidPayload(f"The header {name} is missing or malformed.")
    return value


def _github_payload(request: HttpRequest) -> Payload:
    """GitHub sends JSON, or a form that has the JSON in its field `payload`."""
    if request.content_type != "application/x-www-form-urlencoded":
        return read_payload(request.body)
    form = parse_qs(request.body.decode(errors="replace"))
    if "payload" not in form:
        raise InvalidPayload("A form-encoded delivery needs the field 'payload'.")
    return read_payload(form["payload"][0])
