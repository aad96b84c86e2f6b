"""The sender's side. Only an agent in a run can send."""

from datetime import datetime, timedelta
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from memory.actors import Actor, Agent, member_name, require_agent
from memory.context.models import lock_memory
from memory.messages.delivery import reconcile
from memory.messages.models import FAILED, Message, Status
from memory.records import check, check_quota
from memory.run_directory import find_run
from projects.refusals import Conflict, Refusal, Unprocessable

DEFAULT_LIFETIME = timedelta(days=1)
LONGEST_LIFETIME = timedelta(days=7)

_SAME_REQUEST = ("recipient", "content", "reply_to_id", "reference_kind", "reference_id")


@transaction.atomic
def send_message(
    actor: Actor,
    *,
    recipient: str,
    content: str,
    target_run_id: UUID | None = None,
    reply_to_id: UUID | None = None,
    reference_kind: str = "",
    reference_id: str = "",
    expires_at: datetime | None = None,
    idempotency_key: str = "",
) -> Message:
    """With no target, a reply goes back to the run that asked, and anything else to one's own."""
    agent = require_agent(actor)
    lock_memory(agent.project)
    message = Message(
        project=agent.project,
        sender=agent.name,
        sender_run_id=agent.run_id,
        recipient=member_name(agent.project, recipient, field="recipient"),
        target_run_id=target_run_id or agent.root_run_id,
        content=content,
        reference_kind=reference_kind,
        reference_id=reference_id,
        expires_at=expires_at or timezone.now() + DEFAULT_LIFETIME,
        idempotency_key=idempotency_key,
    )
    message.thread_id = message.pk
    if reply_to_id:
        _join_thread(agent, message, reply_to_id, retarget=target_run_id is None)
    check(message)
    if earlier := _sent_before(message):
        return earlier
    check_quota(Message.objects.filter(sender_run_id=agent.run_id))
    _check_terms(message)
    _check_reachable(message)
    message.save()
    return message


@transaction.atomic
def retry_message(actor: Actor, message: Message, target_run_id: UUID | None = None) -> None:
    """Send a failed message again, to another run if its own has ended."""
    agent = require_agent(actor)
    if (message.project, message.sender) != (agent.project, agent.name):
        raise PermissionDenied("Only its sender can send a message again.")
    reconcile(agent.project)
    message.refresh_from_db(from_queryset=Message.objects.select_for_update())
    if message.status not in FAILED:
        raise Conflict("message_not_failed", f"This message is {message.status}.")
    message.target_run_id = target_run_id or message.target_run_id
    _check_reachable(message)
    message.status, message.error = Status.ACCEPTED, ""
    message.expires_at = timezone.now() + DEFAULT_LIFETIME
    message.save()


def _join_thread(agent: Agent, message: Message, reply_to_id: UUID, *, retarget: bool) -> None:
    asked = Message.objects.filter(project=agent.project, pk=reply_to_id).visible_to(agent).first()
    if asked is None:
        raise Unprocessable("unknown_message", "You have sent or received no message of that id.")
    message.reply_to, message.thread_id = asked, asked.thread_id
    their_run_id = asked.target_run_id if asked.sender == agent.name else asked.sender_run_id
    if retarget and (their_run := find_run(agent.project.pk, their_run_id)):
        message.target_run_id = their_run.root_id


def _sent_before(message: Message) -> Message | None:
    if not message.idempotency_key:
        return None
    earlier = Message.objects.filter(
        sender_run_id=message.sender_run_id,
        sender=message.sender,
        idempotency_key=message.idempotency_key,
    ).first()
    if earlier and any(getattr(earlier, name) != getattr(message, name) for name in _SAME_REQUEST):
        raise Conflict(
            "idempotency_key_conflict", "This idempotency key was used for a different message."
        )
    return earlier


def _check_terms(message: Message) -> None:
    if not timedelta() < message.expires_at - timezone.now() <= LONGEST_LIFETIME:
        raise Refusal("invalid_expiry", "A message must expire within the next 7 days.")
    if bool(message.reference_kind) != bool(message.reference_id):
        raise Refusal("invalid_reference", "Give reference_kind and reference_id together.")


def _check_reachable(message: Message) -> None:
    if not message.project.members.active().filter(name=message.recipient).exists():
        raise Unprocessable("recipient_retired", f"{message.recipient} has left the squad.")
    run = find_run(message.project_id, message.target_run_id)
    if run is None:
        raise Unprocessable("unknown_run", "This project has no run of that id.")
    if run.has_ended:
        raise Conflict("run_ended", "The run that the message is for has ended.")
