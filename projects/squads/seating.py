"""Giving roles names, and putting the result into the squad. Callers hold the project's lock."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from django.db.models import Max

from projects.base.slots import Slot
from projects.models import Project
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from projects.squads import catalog
from projects.squads.definitions import RoleDefinition
from projects.squads.models import MAX_MEMBERS, MAX_NAME_LENGTH, Member, name_key

names_on_record: Slot[[Project], set[str]] = Slot("names_on_record")
NAME = re.compile(r"[^\W_][\w .'-]*")


def keys_on_record(project: Project) -> set[str]:
    """The key of each name that has records, whether or not a member still bears it.

    Memory, messages and plans know a member by name alone, so a name with a past is not reused.
    """
    return set(map(name_key, names_on_record(project)))


def keys_of_the_departed(project: Project) -> set[str]:
    """Those of them that no member bears, such as a temporary agent's."""
    return keys_on_record(project) - {name_key(member.name) for member in project.members.all()}


@dataclass(frozen=True)
class Seat:
    """A role and who holds it. The name of an active member means that member."""

    role: RoleDefinition
    name: str = ""


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if len(name) > MAX_NAME_LENGTH or not NAME.fullmatch(name):
        raise Refusal(
            "invalid_name",
            f"{name[:80]!r} cannot be a name. Use up to {MAX_NAME_LENGTH} letters, digits, spaces, "
            "dots, hyphens and apostrophes, starting with a letter or digit.",
            field="name",
        )
    return name


def with_incumbents(project: Project, roles: Sequence[RoleDefinition]) -> list[Seat]:
    """Seat each role's present holder. The other seats have no name yet.

    Where several hold one role, each gets the seat that is most like their own.
    """
    held = {member.name: RoleDefinition.held_by(member) for member in project.members.assignable()}
    seats = [Seat(role.checked()) for role in roles]
    for fields in (("id", "title", "charter"), ("id", "charter"), ("id", "title"), ("id",)):
        likeness = attrgetter(*fields)
        for index, seat in enumerate(seats):
            alike = [name for name, role in held.items() if likeness(role) == likeness(seat.role)]
            if alike and not seat.name:
                seats[index] = replace(seat, name=alike[0])
                del held[alike[0]]
    return seats


def named(project: Project, seats: Sequence[Seat], universe: str) -> list[Seat]:
    """Check the seats, and give those without a name one that nobody here has had."""
    if not 0 < len(seats) <= MAX_MEMBERS:
        raise Refusal("invalid_roster", f"A roster has 1 to {MAX_MEMBERS} members.")
    members = {name_key(member.name): member for member in project.members.all()}
    departed = keys_of_the_departed(project)
    chosen: set[str] = set()
    for name in (checked_name(seat.name) for seat in seats if seat.name):
        holder = members.get(name_key(name))
        if name_key(name) in chosen:
            raise Refusal("name_taken", f"Two members are called {name}.", field="name")
        if holder and (holder.is_built_in or not holder.is_active):
            raise name_taken(holder)
        if name_key(name) in departed:
            message = f"An earlier member left records under the name {name}. Choose another."
            raise Conflict("name_taken", message, field="name")
        chosen.add(name_key(name))
    free = catalog.look_up(catalog.universes(), universe, "universe").free_names(
        {*members, *departed, *chosen}
    )
    return [
        replace(seat, role=seat.role.checked(), name=checked_name(seat.name or next(free)))
        for seat in seats
    ]


def name_taken(holder: Member) -> Conflict:
    kind = "built-in" if holder.is_built_in else holder.status
    message = f"The name {holder.name} is taken ({kind} member). Choose another."
    return Conflict("name_taken", message, field="name")


def fill(user: User, project: Project, seats: Sequence[Seat], *, replacing: bool) -> list[Member]:
    """Put named seats into the squad: in place of its members, or after them."""
    others = {name_key(member.name): member for member in project.members.assignable()}
    first = 0 if replacing else (project.members.aggregate(last=Max("position"))["last"] or 0) + 1
    seated = []
    for position, seat in enumerate(seats, first):
        member = others.pop(name_key(seat.name), None) or Member(project=project, name=seat.name)
        if replacing or not member.pk:
            member.position = position
        give_role(user, member, seat.role)
        seated.append(member)
    if replacing:
        on_record = keys_on_record(project)
        for key, member in others.items():
            _let_go(user, member, has_records=key in on_record)
    if project.members.assignable().count() > MAX_MEMBERS:
        raise Refusal("invalid_roster", f"A squad can have {MAX_MEMBERS} active members at most.")
    return seated


def give_role(user: User, member: Member, role: RoleDefinition) -> None:
    before = RoleDefinition.held_by(member)
    member.role_id, member.role_title, member.summary = role.id, role.title, role.summary
    member.charter, member.tier = role.charter, role.tier
    member.save()
    if role != before:
        record(
            user,
            "squad.member_recast" if before.id else "squad.member_added",
            member.project,
            member,
        )
        description = f"{'Recast' if before.id else 'Joined'} as {role.title}"
        if before.summary not in ("", role.summary) and before.is_bespoke:
            description += f". The summary was: {before.summary}"
        member.changes.create(
            user=user,
            description=description,
            previous_charter="" if before.charter == role.charter else before.charter,
        )


def retire(user: User, member: Member) -> None:
    member.status = Member.Status.RETIRED
    member.save(update_fields=["status"])
    member.changes.create(user=user, description="Retired")
    record(user, "squad.member_retired", member.project, member)


def _let_go(user: User, member: Member, *, has_records: bool) -> None:
    """Only someone who leaves neither work nor a person's writing behind is forgotten."""
    if has_records or member.last_step_at or not _is_stock(member):
        retire(user, member)
    else:
        member.delete()
        record(user, "squad.member_removed", member.project, member)


def _is_stock(member: Member) -> bool:
    """All that the member is, and has ever been, came from the catalog."""
    roles, changes = catalog.roles().values(), member.changes.all()
    names = {name for universe in catalog.universes().values() for name in universe.names}
    texts = {"", *(role.charter for role in roles)}
    descriptions = {f"{verb} as {role.title}" for verb in ("Joined", "Recast") for role in roles}
    return (
        re.sub(r"-\d+$", "", member.name) in names
        and not (member.model or RoleDefinition.held_by(member).is_bespoke)
        and not any(change.is_handwritten for change in changes)
        and all(c.previous_charter in texts and c.description in descriptions for c in changes)
    )
