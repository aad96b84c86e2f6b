import secrets

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from projects.base.connections import release_connection
from projects.models import Membership, Project, Role
from projects.people.access import require_role
from projects.people.accounts.actions import INVITATION_LIFETIME, create_account
from projects.people.accounts.models import User, digest_of
from projects.people.audit.recording import record
from projects.people.invitations.models import Invitation
from projects.refusals import Conflict, Refusal, require_valid

MAX_OPEN_INVITATIONS = 50


@sensitive_variables()
@transaction.atomic
def invite(user: User, project: Project, role: Role, email: str = "") -> tuple[Invitation, str]:
    """Returns the invitation with its link's path, which cannot be read again."""
    require_role(user, project, Role.OWNER)
    project.invitations.exclude(pk__in=project.invitations.open().values("pk")).delete()
    if project.invitations.count() >= MAX_OPEN_INVITATIONS:
        message = f"A project can have {MAX_OPEN_INVITATIONS} open invitations. Revoke one first."
        raise Conflict("too_many_invitations", message)
    secret = secrets.token_urlsafe(32)
    invitation = Invitation(
        project=project,
        role=role,
        email=email,
        digest=digest_of(secret),
        invited_by=user,
        expires_at=timezone.now() + INVITATION_LIFETIME,
    )
    require_valid(invitation, "invalid_invitation", names_field=False)
    invitation.save()
    record(user, "invitation.created", project, invitation, role=Role(role).label)
    return invitation, reverse("invitations:accept", args=[secret])


@sensitive_variables()
def email_link(invitation: Invitation, link: str) -> str:
    """Returns why nothing was sent, if so. It is sent at once, as a queue would store the link."""
    if not invitation.email:
        return "No address was given."
    if not settings.AGENTWEAVER_EMAIL_URL:
        return "This server has no email set up."
    subject = " ".join(f"{invitation.invited_by} invited you to {invitation.project}".split())
    text = render_to_string(
        "projects/people/invitations/email.txt", {"invitation": invitation, "link": link}
    )
    release_connection()
    try:
        send_mail(subject, text, None, [invitation.email])
    except (OSError, ValueError) as error:  # An SMTPException is an OSError.
        return f"The mail server did not take it: {error}."
    return ""


@transaction.atomic
def revoke(user: User, invitation: Invitation) -> None:
    require_role(user, invitation.project, Role.OWNER)
    record(user, "invitation.revoked", invitation.project, invitation)
    invitation.delete()


@transaction.atomic
def accept(user: User, invitation: Invitation) -> Membership:
    """Use the invitation up. It can raise a member's role, and never lowers it."""
    deleted, _ = Invitation.objects.open().filter(pk=invitation.pk).delete()
    if not deleted:
        raise Conflict("invitation_closed", "This invitation is used, revoked or expired.")
    project = invitation.project
    membership, _ = Membership.objects.select_for_update().get_or_create(
        project=project, user=user, defaults={"role": invitation.role}
    )
    membership.role = max(membership.role, invitation.role)
    membership.save(update_fields=["role"])
    role = membership.get_role_display()
    record(
        user,
        "invitation.accepted",
        project,
        invitation,
        role=role,
        invited_by=invitation.invited_by,
    )
    return membership


@sensitive_variables()
@transaction.atomic
def accept_as_newcomer(invitation: Invitation, username: str, password: str | None) -> User:
    """Make an account and join with it: both, or neither."""
    if not invitation.admits_newcomers:
        raise Refusal("account_required", "This invitation is for someone who has an account.")
    person = create_account(username, password=password)
    record(person, "account.created", None, person, invited_by=invitation.invited_by)
    accept(person, invitation)
    return person
