"""Signing in and changing a password are done by Django and allauth, and not by our actions."""

from collections.abc import Mapping

from allauth.account.signals import password_changed, password_set
from django.contrib.auth.signals import user_logged_in, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest

from projects.people.accounts.models import User
from projects.people.audit.recording import record

METHODS = {
    "account_login": "password",
    "accounts:sign_in_link": "link",
    "invitations:accept": "invitation",
    "github_callback": "GitHub",
    "openid_connect_callback": "OIDC",
}


@receiver(user_logged_in)
def note_sign_in(request: HttpRequest, user: User, **kwargs: object) -> None:
    method = request.resolver_match and METHODS.get(request.resolver_match.view_name)
    address = request.META.get("REMOTE_ADDR")
    record(user, "account.signed_in", None, user, method=method, address=address)


@receiver(user_login_failed)
def note_failure(
    credentials: Mapping[str, str], request: HttpRequest | None = None, **kwargs: object
) -> None:
    """A name that is nobody's is left out: it is often a password, typed in the wrong box."""
    if person := User.objects.filter(username__iexact=credentials.get("username", "")).first():
        address = request and request.META.get("REMOTE_ADDR")
        record(None, "account.sign_in_failed", None, person, address=address)


@receiver([password_changed, password_set])
def note_password(user: User, **kwargs: object) -> None:
    record(user, "account.password_changed", None, user)
