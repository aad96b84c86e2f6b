import time

from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from projects.base.secrets.encryption import encrypt
from projects.people.access import require_full_scope
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal, TooManyRequests
from runs.ops.notifications import chat
from runs.ops.notifications.channels import channels_of, tell
from runs.ops.notifications.messages import trial_message
from runs.ops.notifications.models import Channel, Preferences

TRIALS_A_MINUTE = 10


@transaction.atomic
def save_preferences(
    user: User, *, about: str | None = None, browser: bool | None = None, email: str | None = None
) -> None:
    """What is not given stays. An empty address stops the mail."""
    require_full_scope(user)
    if about is not None and about not in Preferences.About.values:
        message = f"Choose one of {', '.join(Preferences.About.values)}."
        raise Refusal("invalid_choice", message, field="about")
    if email is not None and email != user.email:
        _set_email(user, email)
    given = {"about": about, "browser": browser}
    if changes := {name: value for name, value in given.items() if value is not None}:
        Preferences.objects.update_or_create(user=user, defaults=changes)


def _set_email(user: User, email: str) -> None:
    if email:
        try:
            validate_email(email)
        except ValidationError:
            raise Refusal("invalid_email", "That is not an email address.", field="email") from None
    user.email = email
    user.save(update_fields=["email"])
    record(user, "account.email_changed", None, user)


@sensitive_variables()
def connect_chat(user: User, *, chat_url: str, allow_private: bool = False) -> None:
    """Replaces any earlier address. It cannot be read again."""
    require_full_scope(user)
    if allow_private and not user.is_superuser:
        raise PermissionDenied("Only a site admin can allow a private address.")
    _count_trial(user)
    service = chat.service_of(chat_url, allow_private=allow_private)
    address = {
        "encrypted_chat_url": encrypt(chat_url),
        "chat_service": service,
        "allow_private": allow_private,
    }
    with transaction.atomic():
        Preferences.objects.update_or_create(user=user, defaults=address)
        record(
            user, "account.chat_connected", None, user, service=service, allow_private=allow_private
        )


@transaction.atomic
def disconnect_chat(user: User) -> None:
    require_full_scope(user)
    connected = Preferences.objects.filter(user=user).exclude(encrypted_chat_url="")
    if connected.update(encrypted_chat_url="", chat_service="", allow_private=False):
        record(user, "account.chat_disconnected", None, user)


def send_test(user: User, channel: Channel) -> str:
    """Send at once, and only once. Returns how it went, or refuses with what stood in the way."""
    require_full_scope(user)
    if channel == Channel.EMAIL and not settings.AGENTWEAVER_EMAIL_URL:
        raise Conflict("not_set_up", "No mail is sent until the server has AGENTWEAVER_EMAIL_URL.")
    if channel not in channels_of(user):
        raise Conflict("not_set_up", f"Save your {channel} address first.")
    _count_trial(user)
    return tell(user, channel, trial_message())


def _count_trial(user: User) -> None:
    """Each starts a process, or mails an address that nobody has confirmed."""
    minute, second = divmod(int(time.time()), 60)
    key = f"notification-trials:{minute}:{user.pk}"
    if (trials := cache.get(key, 0)) >= TRIALS_A_MINUTE:
        limit = f"{TRIALS_A_MINUTE} tests and new chat addresses a minute"
        raise TooManyRequests(
            f"The limit is {limit}. Try again in {60 - second} s.", retry_after=60 - second
        )
    cache.set(key, trials + 1, timeout=60)
