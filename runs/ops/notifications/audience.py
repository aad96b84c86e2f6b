"""Who is told of a wait."""

from django.db.models import Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Coalesce

from projects.llm.budgets.models import Scope
from projects.models import Membership
from projects.people.accounts.models import User
from runs.intake.board.waiting import Kind, able_to_answer
from runs.models import PendingRequest
from runs.models.listing import waiting_on_people
from runs.ops.notifications.models import Preferences

About = Preferences.About


def announced_waits() -> QuerySet[PendingRequest]:
    """Whoever has taken a run over has it in their hands, and needs no call."""
    return waiting_on_people().filter(run__taken_over_at=None).exclude(kind=Kind.TAKEN_OVER)


def audience_of(request: PendingRequest) -> list[User]:
    """Those who can answer, and have not chosen to hear less.

    A review is for the whole team. Any other wait is for the person who started the run, or for
    the team if they cannot answer it. Site admins stand in for a team in which nobody can.
    """
    root = request.run.parent or request.run
    memberships = Membership.objects.filter(project=root.project_id, user=OuterRef("pk"))
    able = able_to_answer(request).annotate(
        is_member=Exists(memberships),
        about=Coalesce("notification_preferences__about", Value(About.REVIEWS_AND_OWN.value)),
    )
    team = [user for user in able if user.is_member] or list(able)
    is_for_team = request.kind == Kind.REVIEW or all(user.pk != root.created_by_id for user in able)
    return [
        user
        for user in able
        if user.pk == root.created_by_id
        or user.about == About.ALL
        or (user.about == About.REVIEWS_AND_OWN and is_for_team and user in team)
    ]


def cause_of(request: PendingRequest) -> tuple[object, ...]:
    """One spent budget can stop fifty runs. A person hears once of waits with the same cause."""
    run = request.run
    if request.kind == Kind.BUDGET_EXCEEDED:
        scope = request.details.get("scope")
        return scope, run.budget_id if scope == Scope.RUN else run.project_id
    if request.kind in (Kind.REPOSITORY_MISSING, Kind.SETTINGS_UNUSABLE):
        return request.kind, run.project_id, request.message
    return (request.pk,)


def waits_with_cause_of(request: PendingRequest) -> list[PendingRequest]:
    """Those that are still open, which the request itself need not be."""
    alike = announced_waits().filter(run__project=request.run.project_id, kind=request.kind)
    return [each for each in alike.select_related("run") if cause_of(each) == cause_of(request)]
