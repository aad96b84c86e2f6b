"""A role apart from whoever holds it: what blueprints and proposals are made of."""

import re
from dataclasses import dataclass, replace
from typing import Self

from projects.models import Project
from projects.refusals import Refusal
from projects.squads import catalog
from projects.squads.binding import LANE_LABELS
from projects.squads.models import (
    MAX_CHARTER_LENGTH,
    MAX_SUMMARY_LENGTH,
    MAX_TITLE_LENGTH,
    Member,
    Tier,
)
from projects.squads.names import name_stripper

ROLE_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")


@dataclass(frozen=True)
class RoleDefinition:
    id: str
    title: str
    summary: str = ""
    charter: str = ""
    tier: str = Tier.STANDARD.value

    @classmethod
    def from_catalog(cls, role_id: str) -> Self:
        """Refuses with ``unknown_role``. A built-in role cannot be cast, so it is unknown too."""
        role = catalog.look_up(catalog.castable_roles(), role_id, "role")
        return cls(role.id, role.title, role.summary, role.charter, role.tier.value)

    @classmethod
    def described(
        cls, id: str, title: str = "", summary: str = "", charter: str = "", tier: str = ""
    ) -> Self:
        """What is given, over the catalog's role of this id. Any other role needs a title."""
        is_new = title and id.strip().lower() not in catalog.castable_roles()
        base = cls(id, title) if is_new else cls.from_catalog(id)
        given = {"title": title, "summary": summary, "charter": charter, "tier": tier}
        return replace(base, **{key: text for key, text in given.items() if text})

    @classmethod
    def held_by(cls, member: Member) -> Self:
        return cls(member.role_id, member.role_title, member.summary, member.charter, member.tier)

    @property
    def is_bespoke(self) -> bool:
        """Whether the catalog lacks this role, or has it in other words."""
        return self.id not in catalog.castable_roles() or self != self.from_catalog(self.id)

    def checked(self) -> Self:
        """A tidied copy that a member can hold, or else a refusal that names the fault."""
        role_id, title = self.id.strip().lower(), " ".join(self.title.split())
        summary = " ".join(self.summary.split())
        if not 0 < len(title) <= MAX_TITLE_LENGTH or not title.isprintable():
            message = f"A role needs a title of 1 to {MAX_TITLE_LENGTH} characters."
            raise Refusal("invalid_role", message, field="title")
        if not ROLE_ID.fullmatch(role_id):
            message = f"The id of the role {title} must be 1 to 100 of a-z, 0-9, - and _."
            raise Refusal("invalid_role", message, field="role_id")
        if is_reserved(role_id):
            message = f"The role id {role_id} is reserved. Choose another."
            raise Refusal("invalid_role", message, field="role_id")
        if len(summary) > MAX_SUMMARY_LENGTH or not summary.isprintable():
            message = f"The summary of {title} can have {MAX_SUMMARY_LENGTH} characters at most."
            raise Refusal("invalid_role", message, field="summary")
        charter, tier = checked_charter(self.charter, title), checked_tier(self.tier)
        return replace(self, id=role_id, title=title, summary=summary, charter=charter, tier=tier)


def is_reserved(role_id: str) -> bool:
    """Built-in roles are always present, and a lane label in a workflow asks for nobody."""
    return role_id in LANE_LABELS | (catalog.roles().keys() - catalog.castable_roles().keys())


def checked_charter(text: str, title: str) -> str:
    text = text.replace("\r\n", "\n")
    if not text.strip() or "\0" in text or len(text) > MAX_CHARTER_LENGTH:
        message = f"The charter of {title} must be text of 1 to {MAX_CHARTER_LENGTH:,} characters."
        raise Refusal("invalid_charter", message, field="charter")
    return text


def checked_tier(tier: str) -> str:
    if (tier := tier.strip().lower()) not in Tier.values:
        raise Refusal("invalid_tier", f"A tier is one of {', '.join(Tier.values)}.", field="tier")
    return tier


def roster_of(project: Project) -> list[RoleDefinition]:
    """The active squad's roles in order, without the built-ins and without anyone's name."""
    strip = name_stripper(project)
    return [
        replace(role, charter=strip(role.charter), summary=strip(role.summary))
        if role.is_bespoke
        else role
        for role in map(RoleDefinition.held_by, project.members.assignable())
    ]
