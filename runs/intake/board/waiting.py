"""What runs are asking of people."""

from django.db.models import Q, QuerySet

from projects.llm.budgets.models import SITE_SCOPES
from projects.models import Project, Role
from projects.people.accounts.models import User
from runs.models import PendingRequest

Kind = PendingRequest.Kind

OWNERS_ONLY = (Kind.BUDGET_EXCEEDED,)


def waiting_on_people() -> QuerySet[PendingRequest]:
    """Oldest first. A wait for children, or one with a wake time, ends by itself.

    An ended run has no open request. Saying so lets a database pass over all such runs.
    """
    return PendingRequest.objects.filter(
        closed_at=None, wake_at=None, run__ended_at=None, run__cancel_requested_at=None
    ).exclude(kind=Kind.CHILD_WORK)


def waiting_on(user: User) -> QuerySet[PendingRequest]:
    """Every request that this person can answer, in any project."""
    contributes = Q(run__project__in=Project.objects.accessible_to(user, Role.CONTRIBUTOR))
    owns = Q(run__project__in=Project.objects.accessible_to(user, Role.OWNER))
    requests = waiting_on_people().filter(owns | contributes & ~Q(kind__in=OWNERS_ONLY))
    for_site_admins = waiting_on_people().filter(
        kind=Kind.BUDGET_EXCEEDED, details__scope__in=SITE_SCOPES
    )
    return requests if user.is_superuser else requests.exclude(pk__in=for_site_admins)


def role_to_answer(request: PendingRequest) -> Role:
    return Role.OWNER if request.kind in OWNERS_ONLY else Role.CONTRIBUTOR
