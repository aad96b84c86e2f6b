from collections.abc import Iterable
from dataclasses import dataclass, field
from uuid import UUID

from django import template

from projects.models import Project, Role
from projects.people.accounts.models import User
from runs.intake.board.waiting import Kind, role_to_answer, waiting_on
from runs.models import PendingRequest, Run

register = template.Library()

VERBS: dict[str, str] = {
    Kind.REVIEW: "Review",
    Kind.OUTCOME_SPEC: "Confirm",
    Kind.QUESTION: "Answer",
    Kind.CHECKS_FAILING: "Unblock",
    Kind.LANDING_BLOCKED: "Unblock",
    Kind.NO_PROGRESS: "Unblock",
    Kind.SETTINGS_UNUSABLE: "Unblock",
    Kind.TAKEN_OVER: "Hand back",
}


@dataclass
class Group:
    """A root run, with what it asks itself and what its children ask."""

    root: Run
    project: Project
    own: PendingRequest | None = None
    parts: list[PendingRequest] = field(default_factory=list)


@register.inclusion_tag("runs/intake/board/needs_you_count.html")
def needs_you_count(user: object) -> dict[str, int]:
    return {"count": waiting_on(user).count() if isinstance(user, User) else 0}


@register.filter
def by_root_run(requests: Iterable[PendingRequest]) -> list[Group]:
    groups: dict[UUID, Group] = {}
    for request in requests:
        root = request.run.parent or request.run
        group = groups.setdefault(root.pk, Group(root, request.run.project))
        if request.run.parent:
            group.parts.append(request)
        else:
            group.own = request
    return list(groups.values())


@register.filter
def verb(request: PendingRequest) -> str:
    """What the button that leads to the request says."""
    return VERBS.get(request.kind, "Decide")


@register.filter
def can_answer(role: Role, request: PendingRequest) -> bool:
    return role >= role_to_answer(request)
