"""The recipient's side, and what becomes of a message that nobody takes."""

from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memory.actors import Actor, require_agent
from memory.messages.models import RECEIVED, WAITING, Message, MessageQuerySet, Status
from memory.run_directory import find_runs
from projects.models import Project
from projects.refusals import Conflict

BATCH = 5
CLAIM = timedelta(minutes=2)


@transaction.atomic
def claim_messages(actor: Actor) -> list[Message]:
    """Reserve the oldest waiting messages. They wait again unless they are delivered in time."""
    now = timezone.now()
    free = Q(status=Status.ACCEPTED) | Q(status=Status.CLAIMED, claimed_until__lte=now)
    waiting = Message.objects.addressed_to(require_agent(actor)).filter(free, expires_at__gt=now)
    messages = list(waiting.select_for_update(skip_locked=True).order_by("created_at")[:BATCH])
    for message in messages:
        message.status, message.claimed_until = Status.CLAIMED, now + CLAIM
        message.save()
    return messages


def mark_delivered(actor: Actor, message: Message) -> None:
    now = timezone.now()
    claimed = _as_recipient(actor, message).filter(status=Status.CLAIMED)
    claimed.update(status=Status.DELIVERED, delivered_at=now, claimed_until=None)
    message.refresh_from_db()
    if message.status not in RECEIVED:
        raise Conflict("message_not_claimed", f"This message is {message.status}, not claimed.")


def acknowledge_message(actor: Actor, message: Message) -> None:
    """A receipt, and no more: it says nothing of work done or of agreement."""
    delivered = _as_recipient(actor, message).filter(status=Status.DELIVERED)
    delivered.update(status=Status.ACKNOWLEDGED, acknowledged_at=timezone.now())
    message.refresh_from_db()
    if message.status != Status.ACKNOWLEDGED:
        raise Conflict("message_not_delivered", f"This message is {message.status}, not delivered.")


def reconcile(project: Project) -> None:
    """Bring waiting messages up to date with the clock, the squad and the runs."""
    now = timezone.now()
    waiting = Message.objects.filter(project=project, status__in=WAITING)
    targets = set(waiting.values_list("target_run_id", flat=True))
    if not targets:
        return
    going_on = {run.id for run in find_runs(project.pk, targets).values() if not run.has_ended}
    retired = ~Q(recipient__in=project.members.active().values("name"))
    ended = Q(target_run_id__in=targets - going_on)
    for condition, status, error in (
        (retired, Status.UNDELIVERABLE, "The recipient has left the squad."),
        (ended, Status.UNDELIVERABLE, "The run ended before the recipient's next model call."),
        (Q(expires_at__lte=now), Status.EXPIRED, "It expired before it could be delivered."),
        (Q(claimed_until__lte=now), Status.ACCEPTED, ""),
    ):
        waiting.filter(condition).update(status=status, error=error, claimed_until=None)


def _as_recipient(actor: Actor, message: Message) -> MessageQuerySet:
    row = Message.objects.addressed_to(require_agent(actor)).filter(pk=message.pk)
    if not row.exists():
        raise PermissionDenied("This message is for another agent, or for another run.")
    return row
