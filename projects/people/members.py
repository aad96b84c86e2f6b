"""Actions on a project's people.

Each locks the project, or two owners who step down at once would each count on the other.
"""

from django.db import transaction

from projects.models import Membership, Project, Role
from projects.people.access import require_role, require_writer
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal


@transaction.atomic
def add_member(user: User, project: Project, username: str, role: Role) -> Membership:
    project.lock()
    require_role(user, project, Role.OWNER)
    person = User.objects.filter(username__iexact=username, is_active=True).first()
    if person is None:
        message = f"Nobody has the username {username}. Invite them by link."
        raise Refusal("unknown_user", message, field="username")
    if project.memberships.filter(user=person).exists():
        raise Conflict("already_member", f"{person} is already in the project.", field="username")
    record(user, "member.added", project, person, role=Role(role).label)
    return project.memberships.create(user=person, role=role)


@transaction.atomic
def change_role(user: User, membership: Membership, role: Role) -> None:
    membership.project.lock()
    require_role(user, membership.project, Role.OWNER)
    if role != Role.OWNER:
        _keep_an_owner(membership)
    membership.role = role
    if Membership.objects.filter(pk=membership.pk).exclude(role=role).update(role=role):
        label = Role(role).label
        record(user, "member.role_changed", membership.project, membership.user, role=label)


@transaction.atomic
def remove_member(user: User, membership: Membership) -> None:
    """An owner may remove anyone, and anyone may leave."""
    require_writer(user)
    membership.project.lock()
    if membership.user != user:
        require_role(user, membership.project, Role.OWNER)
    _keep_an_owner(membership)
    membership.delete()
    record(user, "member.removed", membership.project, membership.user)


def _keep_an_owner(leaving: Membership) -> None:
    owners = leaving.project.memberships.filter(role=Role.OWNER)
    others = owners.exclude(pk=leaving.pk).filter(user__is_active=True)
    if owners.filter(pk=leaving.pk).exists() and not others.exists():
        message = f"{leaving.user} is the only owner. Make someone else an owner first."
        raise Conflict("last_owner", message)
