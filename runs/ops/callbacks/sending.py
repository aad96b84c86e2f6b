"""The task that sends a notification, and asks for itself again until the trying ends."""

import hmac
import json
import time
from base64 import b64decode, b64encode
from datetime import timedelta
from uuid import UUID

from django.core.mail import send_mail
from django.db.models import F
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from projects.base import outbound
from projects.base.connections import release_connection
from projects.base.secrets.encryption import decrypt
from projects.jobs.tasks import Task
from projects.models import Project, Role
from projects.people.accounts.models import User
from runs.engine.events import scrub
from runs.models import Run
from runs.ops.callbacks.models import Endpoint, Notification

Status = Notification.Status

RETRY_MINUTES = (1, 5, 30, 120, 360, 720)
MAX_ATTEMPTS = len(RETRY_MINUTES) + 1
KEPT_FOR = timedelta(days=30)
SECRET_PREFIX = "whsec_"


def send(notification_id: UUID) -> None:
    pending = Notification.objects.filter(pk=notification_id, status=Status.PENDING)
    # It is counted before it is made, in case this worker dies.
    if not pending.filter(attempts__lt=MAX_ATTEMPTS).update(attempts=F("attempts") + 1):
        _give_up(notification_id)
    elif notification := pending.first():
        attempt(notification, is_last=notification.attempts == MAX_ATTEMPTS)
        if notification.status == Status.PENDING:
            wait = timedelta(minutes=RETRY_MINUTES[notification.attempts - 1])
            pending.update(next_attempt_at=timezone.now() + wait)
            SEND.queue(notification_id, after=wait)
        old = Notification.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
        old.filter(project=notification.project_id).exclude(status=Status.PENDING).delete()


def _give_up(notification_id: UUID) -> None:
    pending = Notification.objects.filter(pk=notification_id, status=Status.PENDING)
    pending.update(status=Status.FAILED, result="The worker stopped during the last attempt.")


SEND = Task("send_notification", send, at_once=16, give_up=_give_up)


def reviewers_of(project: Project) -> list[User]:
    members = User.objects.filter(
        is_active=True, memberships__project=project, memberships__role__gte=Role.CONTRIBUTOR
    )
    return list(members.exclude(email=""))


def attempt(notification: Notification, *, is_last: bool) -> None:
    if notification.endpoint:
        status, result = _call(notification, notification.endpoint)
    else:
        assert notification.recipient is not None
        status, result = _email(notification, notification.recipient)
    notification.status = Status.FAILED if is_last and status == Status.PENDING else status
    notification.result = scrub(result)
    row = Notification.objects.filter(pk=notification.pk)  # Gone, if its endpoint was removed.
    row.update(status=notification.status, result=notification.result)


@sensitive_variables()
def _call(notification: Notification, endpoint: Endpoint) -> tuple[Status, str]:
    secret = decrypt(endpoint.encrypted_secret)
    if secret is None:
        return Status.FAILED, "Its secret was encrypted under another secret key. Add it again."
    body = json.dumps(notification.payload).encode()
    headers = {"Content-Type": "application/json", **sign(secret, str(notification.pk), body)}
    try:
        code = outbound.post(endpoint.url, body, headers, allow_private=endpoint.allow_private)
    except outbound.Forbidden as refusal:
        return Status.FAILED, refusal.message
    except outbound.Unreachable as trouble:
        return Status.PENDING, trouble.message
    if 200 <= code < 300:
        return Status.DELIVERED, f"Answered {code}."
    if 300 <= code < 400:
        return Status.FAILED, f"Answered {code}. Redirects are not followed."
    return Status.FAILED if code == 410 else Status.PENDING, f"Answered {code}."


@sensitive_variables()
def sign(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """The headers of the Standard Webhooks scheme, which receivers have libraries for."""
    now = str(int(time.time()))
    key = b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{now}.".encode() + body, "sha256")
    signature = f"v1,{b64encode(digest).decode()}"
    return {"webhook-id": message_id, "webhook-timestamp": now, "webhook-signature": signature}


def _email(notification: Notification, recipient: User) -> tuple[Status, str]:
    data, run = notification.payload["data"], notification.run
    waiting = (Run.Status.AWAITING_REVIEW, data["run"]["tree_hash"])
    if run is None or (run.status, run.tree_hash) != waiting:
        return Status.DROPPED, "The review was no longer open."
    if recipient not in reviewers_of(notification.project):
        return Status.DROPPED, "They no longer review in this project, or have no address."
    subject = " ".join(f"[{data['project']['name']}] Needs review: {data['run']['title']}".split())
    text = render_to_string("runs/ops/callbacks/needs_review.txt", data)
    release_connection()
    try:
        send_mail(subject, text, None, [recipient.email])
    except (OSError, ValueError) as error:  # An SMTPException is an OSError.
        return Status.PENDING, f"The mail server did not take it: {error}"
    return Status.DELIVERED, "The mail server took it."
