"""The task that sends a notification, and asks for itself again until the trying ends."""

import hmac
import json
import time
from base64 import b64decode, b64encode
from datetime import timedelta
from uuid import UUID

from django.db.models import F
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from projects.base import outbound
from projects.base.faults import FaultPoint
from projects.base.secrets.encryption import decrypt
from projects.jobs.tasks import Task
from projects.people.accounts.models import User
from runs.engine.events import scrub
from runs.ops.callbacks.models import Endpoint, Notification
from runs.ops.notifications.audience import audience_of, waits_with_cause_of
from runs.ops.notifications.channels import channels_of, tell
from runs.ops.notifications.messages import message_about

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


def attempt(notification: Notification, *, is_last: bool) -> None:
    try:
        if notification.endpoint:
            status, result = _call(notification, notification.endpoint)
        else:
            assert notification.recipient is not None
            status, result = _tell(notification, notification.recipient)
    except outbound.Forbidden as refusal:
        status, result = Status.FAILED, refusal.message
    except outbound.Unreachable as trouble:
        status, result = Status.PENDING, trouble.message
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
    code = outbound.post(endpoint.url, body, headers, allow_private=endpoint.allow_private)
    FaultPoint.CALLBACK_ANSWERED.reach()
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


def _tell(notification: Notification, recipient: User) -> tuple[Status, str]:
    """Hours may have passed since it was queued, so all that made it due is looked at again."""
    waits = waits_with_cause_of(notification.request) if notification.request else []
    if not waits:
        return Status.DROPPED, "The run was no longer waiting for this."
    request = next((each for each in waits if recipient in audience_of(each)), None)
    if request is None or notification.channel not in channels_of(recipient):
        return Status.DROPPED, "They can no longer answer this, or have chosen not to hear of it."
    return Status.DELIVERED, tell(recipient, notification.channel, message_about(request))
