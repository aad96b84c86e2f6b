import secrets
from datetime import timedelta
from itertools import count

from django.contrib.auth.hashers import make_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from projects.models import Project
from projects.people.access import require_full_scope, require_site_admin
from projects.people.accounts.models import ApiToken, SignInLink, User, digest_of
from projects.people.audit.recording import record
from projects.people.invitations.models import Invitation
from projects.refusals import Conflict, Refusal

TOKEN_PREFIX = "aw_"
LINK_LIFETIME = timedelta(hours=1)
INVITATION_LIFETIME = timedelta(days=7)


@transaction.atomic
def ensure_first_owner() -> User:
    """Return the earliest site admin, creating one without a password if there is none."""
    if owner := User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first():
        return owner
    names = ("admin" if number == 1 else f"admin{number}" for number in count(1))
    others = User.objects.exclude(is_superuser=True, is_active=True)
    name = next(name for name in names if not others.filter(username__iexact=name).exists())
    defaults = {"is_superuser": True, "is_staff": True, "password": make_password(None)}
    return User.objects.get_or_create(username=name, defaults=defaults)[0]


@transaction.atomic
def create_sign_in_link(user: User, lifetime: timedelta = LINK_LIFETIME) -> str:
    """Return the path of a page that signs this person in once."""
    now = timezone.now()
    SignInLink.objects.filter(expires_at__lte=now).delete()
    secret = secrets.token_urlsafe(32)
    user.sign_in_links.create(digest=digest_of(secret), expires_at=now + lifetime)
    return reverse("accounts:sign_in_link", args=[secret])


@transaction.atomic
def use_sign_in_link(user: User, secret: str, new_password: str = "") -> None:
    deleted, _ = SignInLink.objects.opened_by(secret).filter(user=user).delete()
    if not deleted:
        raise Conflict("link_expired", "This sign-in link has been used or has expired.")
    if new_password:
        user.set_password(new_password)
        user.save(update_fields=["password"])
        user.sign_in_links.all().delete()
        record(user, "account.password_changed", None, user)


@transaction.atomic
def invite(user: User, username: str, *, site_admin: bool = False) -> tuple[User, str]:
    """Create an account, and return it with the sign-in link to pass on."""
    require_site_admin(user)
    person = create_account(username, site_admin=site_admin)
    record(user, "account.created", None, person, site_admin=site_admin)
    return person, create_sign_in_link(person, INVITATION_LIFETIME)


@sensitive_variables()
def create_account(username: str, *, password: str | None = None, site_admin: bool = False) -> User:
    """Part of an action that has decided to let this person in."""
    person = User(username=username, is_superuser=site_admin, is_staff=site_admin)
    person.set_password(password)
    try:
        person.full_clean(validate_unique=False)
    except ValidationError as error:
        raise Refusal("invalid_username", error.messages[0], field="username") from None
    if User.objects.filter(username__iexact=person.username).exists():
        raise Conflict("username_taken", f"{username} already has an account.", field="username")
    person.save()
    return person


@transaction.atomic
def replace_sign_in_link(user: User, person: User) -> str:
    require_site_admin(user)
    if not person.is_active:
        raise Conflict("account_inactive", f"{person} is deactivated. Reactivate them first.")
    person.sign_in_links.all().delete()
    record(user, "account.link_issued", None, person)
    return create_sign_in_link(person, INVITATION_LIFETIME)


@transaction.atomic
def set_active(user: User, person: User, *, active: bool) -> None:
    """A deactivated person keeps their work. Once reactivated, they have to sign in afresh."""
    require_site_admin(user)
    if person == user and not active:
        raise Conflict("own_account", "You cannot deactivate your own account.")
    if not User.objects.filter(pk=person.pk, is_active=active).exists():
        record(user, "account.reactivated" if active else "account.deactivated", None, person)
        _revoke_everything(person)  # Both ways: an account may have been made inactive elsewhere.
    person.is_active = active
    person.save(update_fields=["is_active"])


def _revoke_everything(person: User) -> None:
    User.objects.filter(pk=person.pk).update(session_generation=F("session_generation") + 1)
    person.refresh_from_db(fields=["session_generation"])
    person.api_tokens.all().delete()
    person.sign_in_links.all().delete()
    Invitation.objects.filter(invited_by=person).delete()


@transaction.atomic
def set_site_admin(user: User, person: User, *, site_admin: bool) -> None:
    require_site_admin(user)
    if person == user and not site_admin:
        raise Conflict("own_account", "Only another site admin can take that role from you.")
    if not User.objects.filter(pk=person.pk, is_superuser=site_admin).exists():
        record(user, "account.role_changed", None, person, site_admin=site_admin)
    person.is_superuser = person.is_staff = site_admin
    person.save(update_fields=["is_superuser", "is_staff"])


@transaction.atomic
def revoke_sign_in_link(user: User, link: SignInLink) -> None:
    require_site_admin(user)
    link.delete()
    record(user, "account.link_revoked", None, link.user)


@transaction.atomic
def create_api_token(
    user: User,
    name: str,
    *,
    read_only: bool = False,
    project: Project | None = None,
    lifetime: timedelta | None = None,
) -> str:
    """Return a new token. Only its digest is kept, so it cannot be shown again."""
    require_full_scope(user)
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    user.api_tokens.create(
        name=name,
        digest=digest_of(secret),
        last_characters=secret[-4:],
        read_only=read_only,
        project_id=project.pk if project else None,
        expires_at=None if lifetime is None else timezone.now() + lifetime,
    )
    record(user, "token.created", project, name, read_only=read_only)
    return secret


@transaction.atomic
def revoke_api_token(user: User, token: ApiToken) -> None:
    require_full_scope(user)
    if token.user != user and not user.is_superuser:
        raise PermissionDenied("Only its holder or a site admin can revoke a token.")
    record(
        user,
        "token.revoked",
        Project.objects.filter(pk=token.project_id).first() if token.project_id else None,
        token,
        holder=token.user,
    )
    token.delete()
