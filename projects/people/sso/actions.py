"""Who is let in. An identity is known by its provider and id, and never by an email address."""

from allauth.account.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction

from projects.people.accounts.actions import create_account
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.people.invitations.actions import accept_as_newcomer
from projects.people.invitations.models import Invitation
from projects.refusals import Conflict, Refusal


@transaction.atomic
def admit(login: SocialLogin, invitation: Invitation | None) -> User:
    """Make an account for a new identity, if an invitation or the operator's rule allows it."""
    wanted = [login.user.username, login.user.email, "user"]
    username = get_adapter().generate_unique_username(wanted)
    if invitation and invitation.admits_newcomers:
        person = accept_as_newcomer(invitation, username, None)
    elif rule := _rule_for(login):
        person = create_account(username)
        record(person, "account.created", None, person, rule=rule)
    else:
        raise Refusal(
            "not_invited",
            f"No account here is connected to that {login.provider.name} identity. Open your "
            "invitation link, or sign in another way and connect it under Sign-in methods.",
        )
    link(person, login)
    return person


@transaction.atomic
def link(user: User, login: SocialLogin) -> None:
    login.user = login.account.user = user
    login.account.save()
    record(user, "account.identity_connected", None, user, provider=login.account.provider)


@transaction.atomic
def unlink(user: User, identity: SocialAccount) -> None:
    if identity.user != user:
        raise PermissionDenied("Only its holder can disconnect an identity.")
    others = SocialAccount.objects.filter(user=user).exclude(pk=identity.pk)
    if not user.has_usable_password() and not others.exists():
        raise Conflict("last_way_in", "This is your only way to sign in. Set a password first.")
    identity.delete()
    record(user, "account.identity_disconnected", None, user, provider=identity.provider)


def _rule_for(login: SocialLogin) -> str:
    if settings.AGENTWEAVER_OIDC_ADMIT_ALL and login.provider.id == "openid_connect":
        return "anyone at the OIDC provider"
    allowed = {domain.strip(" @").lower() for domain in settings.AGENTWEAVER_SIGN_UP_DOMAINS}
    for address in login.email_addresses:
        domain = address.email.rpartition("@")[2].lower()
        if address.verified and domain and domain in allowed:
            return f"a verified address at {domain}"
    return ""
