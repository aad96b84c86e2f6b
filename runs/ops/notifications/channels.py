"""Sending one message to one person. The queue and its retries are those of callbacks."""

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.debug import sensitive_variables

from projects.base.connections import release_connection
from projects.base.outbound import Forbidden, Unreachable
from projects.base.secrets.encryption import decrypt
from projects.people.accounts.models import User
from runs.ops.notifications import chat
from runs.ops.notifications.messages import Message
from runs.ops.notifications.models import Channel, Preferences


def channels_of(user: User) -> list[Channel]:
    is_set_up = {
        Channel.EMAIL: settings.AGENTWEAVER_EMAIL_URL and user.email,
        Channel.CHAT: Preferences.of(user).encrypted_chat_url,
    }
    return [channel for channel in Channel if is_set_up[channel]]


def tell(user: User, channel: str, message: Message) -> str:
    """Says how it went. ``Unreachable`` is worth another try, and ``Forbidden`` is not."""
    return _mail(user, message) if channel == Channel.EMAIL else _chat(user, message)


def _mail(user: User, message: Message) -> str:
    site = settings.AGENTWEAVER_PUBLIC_URL
    context = {
        "message": message,
        "settings_url": site and site + reverse("notifications:settings"),
    }
    text = render_to_string("runs/ops/notifications/mail.txt", context)
    headers = {"Auto-Submitted": "auto-generated"}  # Asks for no out-of-office reply.
    release_connection()
    try:
        EmailMessage(message.subject, text, to=[user.email], headers=headers).send()
    except (OSError, ValueError) as error:  # An SMTPException is an OSError.
        said = str(error).replace(user.email, "the address")  # A project's log shows this.
        raise Unreachable(f"The mail server did not take it: {said}") from None
    return "The mail server took it."


@sensitive_variables()
def _chat(user: User, message: Message) -> str:
    preferences = Preferences.of(user)
    url = decrypt(preferences.encrypted_chat_url)
    if url is None:
        reason = "The address was encrypted under another secret key. Enter it again."
        raise Forbidden("unreadable_address", reason)
    chat.send(url, message, allow_private=preferences.allow_private and user.is_superuser)
    return f"{preferences.chat_service} took it."
