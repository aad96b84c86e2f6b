"""What runs are asking of people, and who can answer."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from projects.llm.budgets.models import SITE_SCOPES
from projects.models import Membership, Project, Role
from projects.people.accounts.models import User
from runs.models import PendingRequest
from runs.models.listing import waiting_on_people

Kind = PendingRequest.Kind

OWNERS_ONLY = (Kind.BUDGET_EXCEEDED,)


def waiting_on(user: User) -> QuerySet[PendingRequest]:
    """Every request that this person can answer, and one for each run that is theirs to hand back.

    A run that someone has taken over passes to the owners if that person loses their role.
    """
    contributes = Q(run__project__in=Project.objects.accessible_to(user, Role.CONTRIBUTOR))
    owns = Q(run__project__in=Project.objects.accessible_to(user, Role.OWNER))
    can_answer = Q(pk__in=waiting_on_people()) & (owns | ~Q(kind__in=OWNERS_ONLY))
    if not user.is_superuser:
        for_site_admins = waiting_on_people().filter(
            kind=Kind.BUDGET_EXCEEDED, details__scope__in=SITE_SCOPES
        )
        can_answer &= ~Q(pk__in=for_site_admins)
    team = _with_role(OuterRef(OuterRef("run__project")), Role.CONTRIBUTOR)
    is_abandoned = ~Exists(team.filter(pk=OuterRef("run__taken_over_by")))
    can_hand_back = Q(run__taken_over_by=user) | owns & is_abandoned
    is_free = Q(run__taken_over_at=None)
    open_requests = PendingRequest.objects.filter(
        closed_at=None, run__ended_at=None, run__cancel_requested_at=None
    )
    return open_requests.filter(
        contributes,
        is_free & can_answer | ~is_free & can_hand_back,
        run__parent__taken_over_at=None,
    )


def able_to_answer(request: PendingRequest) -> QuerySet[User]:
    if request.is_for_site_admins:
        return User.objects.filter(is_active=True, is_superuser=True)
    return _with_role(request.run.project_id, role_to_answer(request))


def role_to_answer(request: PendingRequest) -> Role:
    return Role.OWNER if request.kind in OWNERS_ONLY else Role.CONTRIBUTOR


def _with_role(project: object, role: Role) -> QuerySet[User]:
    members = Membership.objects.filter(Q(project=project), role__gte=role).values("user")
    return User.objects.filter(Q(pk__in=members) | Q(is_superuser=True), is_active=True)
