"""Every write to a squad. Proposals are in ``projects.squads.casting``."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict
from projects.repository.mirror import writing
from projects.squads import catalog, seating
from projects.squads.definitions import RoleDefinition, checked_charter, checked_tier
from projects.squads.definitions import roster_of as roster_of
from projects.squads.files import team_files
from projects.squads.models import DEFAULT_UNIVERSE, Member, Squad, name_key
from projects.squads.seating import Seat
from projects.squads.tiers import checked_model

STARTER_ROLES = ("backend-engineer", "qa-engineer", "lead-architect", "docs-writer")


@transaction.atomic
def cast_starter_squad(project: Project) -> list[Member]:
    """Add the built-in members, and a small software squad unless one was ever cast.

    This is part of making a project usable, so it takes no acting user. Returns the active squad.
    """
    project.lock()
    if not project.members.filter(is_built_in=False).exists():
        for role_id in STARTER_ROLES:
            _cast(project, catalog.roles()[role_id])
    _add_built_ins(project)
    return list(project.members.active())


@contextmanager
def editing(user: User, project: Project) -> Iterator[Squad]:
    """One owner's change to the team, made one at a time and mirrored once it commits."""
    require_role(user, project, Role.OWNER)
    with transaction.atomic():
        project.lock()
        _add_built_ins(project)
        squad = Squad.of(project)
        yield squad
        squad.is_customised = True
        squad.save()
        team_files.refresh(project)


def cast_roster(
    user: User, project: Project, roles: Sequence[RoleDefinition], universe: str = ""
) -> list[Member]:
    """Make the active squad exactly these roles, in this order, beside the built-ins.

    Whoever holds one of the roles keeps their name. Returns the members, one for each role.
    """
    with editing(user, project) as squad:
        squad.universe = universe.strip().lower() or squad.universe
        seats = seating.named(project, seating.with_incumbents(project, roles), squad.universe)
        squad.is_cast = True
        return seating.fill(user, project, seats, replacing=True)


def add_member(
    user: User, project: Project, role: RoleDefinition, *, name: str = "", model: str = ""
) -> Member:
    with editing(user, project) as squad:
        for holder in project.members.all():
            if name and name_key(holder.name) == name_key(name):
                raise seating.name_taken(holder)
        seats = seating.named(project, [Seat(role, name)], squad.universe)
        [member] = seating.fill(user, project, seats, replacing=False)
        member.model = checked_model(model, "model")
        member.save(update_fields=["model"])
        return member


def staff_role(user: User, project: Project, role_id: str) -> Member:
    """The holder of a catalog role, who is added if there is none."""
    with editing(user, project):
        role = RoleDefinition.from_catalog(role_id)
        holder = project.members.assignable().filter(role_id=role.id).first()
        return holder or add_member(user, project, role)


def update_member(
    user: User,
    member: Member,
    *,
    role: RoleDefinition | None = None,
    tier: str | None = None,
    model: str | None = None,
    lead: bool = False,
) -> None:
    """Apply the changes that are given. A new role brings its own charter and tier."""
    with editing(user, member.project):
        _reload_active(member)
        if role or lead:
            _refuse_built_in(member)
        if role:
            seating.give_role(user, member, role.checked())
        if tier is not None:
            member.tier = checked_tier(tier)
        if model is not None:
            member.model = checked_model(model, "model")
        if lead:
            member.project.members.update(position=F("position") + 1)
            member.position = 0
        member.save()
        if lead or tier is not None or model is not None:
            record(
                user,
                "squad.member_changed",
                member.project,
                member,
                tier=tier,
                model=model,
                lead=lead or None,
            )


def edit_charter(user: User, member: Member, charter: str, *, revision: str = "") -> None:
    """With a ``revision``, refuse if the charter is no longer the one that the writer saw."""
    with editing(user, member.project):
        _reload_active(member)
        charter = checked_charter(charter, member.name)
        if charter == member.charter:
            return
        if revision and revision != member.charter_revision:
            raise Conflict(
                "charter_changed",
                "Someone changed this charter while you were editing it. Yours is not saved yet.",
                content=member.charter,
                revision=member.charter_revision,
            )
        member.changes.create(
            user=user,
            description="Charter edited",
            previous_charter=member.charter,
            is_handwritten=True,
        )
        member.charter = charter
        member.save(update_fields=["charter"])
        record(user, "squad.charter_edited", member.project, member)


def retire_member(user: User, member: Member) -> None:
    with editing(user, member.project):
        _reload_active(member)
        _refuse_built_in(member)
        if not member.project.members.assignable().exclude(pk=member.pk).exists():
            message = f"{member.name} is the last member who can take a step. Add another first."
            raise Conflict("last_member", message)
        seating.retire(user, member)


@transaction.atomic
def set_models(
    user: User, project: Project, *, pin: str | None = None, tiers: Mapping[str, str] | None = None
) -> None:
    """Change the project's pin and the tiers that are given. An empty name clears one."""
    require_role(user, project, Role.OWNER)
    project.lock()
    squad = Squad.of(project)
    for tier, name in (tiers or {}).items():
        squad.tier_models[checked_tier(tier)] = checked_model(name, tier)
    squad.save()
    if pin is not None:
        project.model = checked_model(pin, "pin")
        project.save(update_fields=["model", "updated_at"])
    record(user, "squad.models_changed", project, pin=project.model, **squad.tier_models)


@transaction.atomic
def set_mirror(user: User, project: Project, *, on: bool) -> None:
    writing.switch(user, project, on=on)
    team_files.refresh(project)


def _reload_active(member: Member) -> None:
    if not Member.objects.active().filter(pk=member.pk).exists():
        raise Conflict("member_retired", f"{member.name} has left the team, so nothing is changed.")
    member.refresh_from_db()


def _refuse_built_in(member: Member) -> None:
    if member.is_built_in:
        raise Conflict("member_built_in", f"{member.name} is built in, and always keeps that job.")


def _add_built_ins(project: Project) -> None:
    present = set(project.members.filter(is_built_in=True).values_list("role_id", flat=True))
    for role in catalog.roles().values():
        if role.built_in and role.id not in present:
            _cast(project, role)


def _cast(project: Project, role: catalog.CatalogRole) -> None:
    taken = {name_key(name) for name in project.members.values_list("name", flat=True)}
    names = catalog.universes()[DEFAULT_UNIVERSE].free_names(taken)
    project.members.create(
        name=role.title if role.built_in and name_key(role.title) not in taken else next(names),
        role_id=role.id,
        role_title=role.title,
        summary=role.summary,
        charter=role.charter,
        tier=role.tier,
        is_built_in=role.built_in,
    )
