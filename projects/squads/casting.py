"""Proposing a roster, amending it, and confirming it into the squad."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from projects.jobs.actions import start_job
from projects.jobs.models import Job, JobQuerySet, Status
from projects.jobs.worker import JobKind
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Conflict, Refusal
from projects.squads import catalog, seating
from projects.squads.actions import editing
from projects.squads.definitions import RoleDefinition
from projects.squads.files import importing
from projects.squads.models import Member, Proposal, Squad, name_key
from projects.squads.seating import Seat
from projects.squads.suggesting import MAX_SUGGESTED, Suggestion, suggest

MAX_GOAL_LENGTH = 4000
INTENTS = ("replace", "add")

Mode = Proposal.Mode


def cast(
    user: User,
    project: Project,
    mode: str,
    *,
    template_id: str = "",
    role_ids: Sequence[str] = (),
    goal: str = "",
    team_size: int | None = None,
    universe: str = "",
    idempotency_key: str = "",
) -> Proposal | Job:
    """Make a proposal. The modes that ask the model give a job, whose id the proposal will have."""
    require_role(user, project, Role.OWNER)
    universe = universe or Squad.of(project).universe
    universe = catalog.look_up(catalog.universes(), universe, "universe").id
    if mode in (Mode.FREE_TEXT, Mode.ANALYSIS):
        _check_wish(mode, goal, team_size)
        wish = {"mode": mode, "goal": goal.strip(), "team_size": team_size, "universe": universe}
        return start_job(
            user, SUGGESTION_JOB, wish, project=project, idempotency_key=idempotency_key
        )
    proposal = Proposal(project=project, mode=mode, universe=universe)
    if mode == Mode.IMPORT:
        seats, proposal.warnings = importing.read_roster(project)
        proposal.rationale, warnings = importing.read_the_rest(project)
        proposal.warnings += warnings
        return propose(user, proposal, seats)
    if mode == Mode.SCENARIO:
        scenario = catalog.look_up(catalog.scenarios(), template_id, "scenario")
        role_ids, proposal.rationale = scenario.role_ids, scenario.description
    elif mode != Mode.MANUAL:
        raise Refusal("invalid_mode", f"The mode is one of {', '.join(Mode.values)}.")
    roles = [RoleDefinition.from_catalog(role_id) for role_id in role_ids]
    return propose(user, proposal, seats_for(project, roles))


def _propose_suggestion(job: Job, suggestion: Suggestion) -> dict[str, Any]:
    assert job.project is not None
    proposal = Proposal(
        id=job.pk,
        project=job.project,
        mode=job.input["mode"],
        universe=job.input["universe"],
        rationale=suggestion.rationale,
    )
    roles = [suggested.definition() for suggested in suggestion.roles]
    propose(job.user, proposal, seats_for(job.project, roles))
    return {"proposal_id": str(proposal.pk)}


SUGGESTION_JOB = JobKind("casting", suggest, _propose_suggestion)


def unfinished_jobs(user: User) -> JobQuerySet:
    """This person's suggestions that have not become a proposal."""
    jobs = Job.objects.accessible_to(user).filter(kind=SUGGESTION_JOB.name)
    return jobs.exclude(status=Status.COMPLETED)


def seats_for(project: Project, roles: Sequence[RoleDefinition]) -> list[Seat]:
    """Whoever holds one of the roles stays as they are, with any charter written for them."""
    held = _held(project)
    return [
        replace(seat, role=held.get(name_key(seat.name), seat.role))
        for seat in seating.with_incumbents(project, roles)
    ]


def propose(user: User, proposal: Proposal, seats: Sequence[Seat]) -> Proposal:
    require_role(user, proposal.project, Role.OWNER)
    proposal.created_by = user
    _store(proposal, seats)
    return proposal


def seats_of(proposal: Proposal) -> list[Seat]:
    """A member whom the proposal leaves as they are is shown as they are now."""
    held = _held(proposal.project) if proposal.status == Proposal.Status.OPEN else {}
    return [
        Seat(
            (stored["unchanged"] and held.get(name_key(stored["name"])))
            or RoleDefinition(**stored["role"]),
            stored["name"],
        )
        for stored in proposal.seats
    ]


def leavers(proposal: Proposal) -> list[Member]:
    """Who would go if the proposal replaced the team."""
    staying = {name_key(stored["name"]) for stored in proposal.seats}
    return [m for m in proposal.project.members.assignable() if name_key(m.name) not in staying]


@transaction.atomic
def amend(
    user: User,
    proposal: Proposal,
    *,
    seats: Sequence[Seat] | None = None,
    universe: str = "",
    revision: int | None = None,
) -> None:
    """Another universe gives every newcomer a new name."""
    _hold_open(user, proposal, revision)
    seats = seats_of(proposal) if seats is None else seats
    chosen = catalog.look_up(catalog.universes(), universe or proposal.universe, "universe").id
    if chosen != proposal.universe:
        held, proposal.universe = _held(proposal.project), chosen
        seats = [seat if name_key(seat.name) in held else Seat(seat.role) for seat in seats]
    proposal.revision += 1
    _store(proposal, seats)


def confirm(user: User, proposal: Proposal, intent: str, *, revision: int | None = None) -> None:
    """Put the proposed members in place of the squad's, or add them to it."""
    with editing(user, proposal.project) as squad:
        if intent not in INTENTS:
            raise Refusal("invalid_intent", f"The intent is {' or '.join(INTENTS)}.")
        _hold_open(user, proposal, revision)
        project = proposal.project
        # A newcomer's name may have gone to someone else since it was proposed.
        newcomers = {name_key(stored["name"]) for stored in proposal.seats if stored["is_new"]}
        for member in project.members.all():
            if name_key(member.name) in newcomers:
                raise seating.name_taken(member)
        seats = seating.named(project, seats_of(proposal), proposal.universe)
        seating.fill(user, project, seats, replacing=intent == "replace")
        squad.universe = proposal.universe
        squad.is_cast = squad.is_cast or intent == "replace"
        proposal.status = Proposal.Status.CONFIRMED
        proposal.save(update_fields=["status"])
        if proposal.mode == Mode.IMPORT:
            importing.roster_confirmed.send(Proposal, user=user, project=project)


@transaction.atomic
def discard(user: User, proposal: Proposal) -> None:
    _hold_open(user, proposal, None)
    proposal.status = Proposal.Status.DISCARDED
    proposal.save(update_fields=["status"])


def _check_wish(mode: str, goal: str, team_size: int | None) -> None:
    if mode == Mode.FREE_TEXT and not goal.strip():
        raise Refusal("goal_required", "Say what the project is trying to achieve.", field="goal")
    if len(goal) > MAX_GOAL_LENGTH:
        message = f"A goal can have {MAX_GOAL_LENGTH:,} characters at most."
        raise Refusal("goal_too_long", message, field="goal")
    if team_size is not None and not 1 <= team_size <= MAX_SUGGESTED:
        message = f"A suggested team has 1 to {MAX_SUGGESTED} members."
        raise Refusal("invalid_team_size", message, field="team_size")


def _held(project: Project) -> dict[str, RoleDefinition]:
    return {name_key(m.name): RoleDefinition.held_by(m) for m in project.members.assignable()}


def _store(proposal: Proposal, seats: Sequence[Seat]) -> None:
    held = _held(proposal.project)

    def stored(seat: Seat) -> dict[str, Any]:
        role = held.get(name_key(seat.name))
        return {**asdict(seat), "is_new": role is None, "unchanged": role == seat.role}

    proposal.seats = list(map(stored, seating.named(proposal.project, seats, proposal.universe)))
    proposal.save()


def _hold_open(user: User, proposal: Proposal, revision: int | None) -> None:
    require_role(user, proposal.project, Role.OWNER)
    proposal.refresh_from_db(from_queryset=Proposal.objects.select_for_update())
    if proposal.status != Proposal.Status.OPEN:
        raise Conflict("proposal_closed", f"This proposal has already been {proposal.status}.")
    if revision not in (None, proposal.revision):
        message = "Someone has amended this proposal. Open it again to see what they changed."
        raise Conflict("proposal_changed", message)
