"""What a blueprint says: a roster, workflows and two policies. It names no persona."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from django.utils.functional import cached_property
from pydantic import TypeAdapter

from projects.settings.models import Gate
from projects.settings.schema import SandboxPolicy
from projects.squads.definitions import RoleDefinition
from projects.squads.models import Tier
from workflows.library.entries import Entry, built_in_workflows

DEFAULT_GATES = (Gate.RAI.value,)
PROFILES = {
    "default": SandboxPolicy(),
    "restricted": SandboxPolicy(require_approval_for_all_shell=True),
}


@dataclass(frozen=True)
class Seat:
    """One place in the roster. With no charter of its own, it is the catalog's role of that id."""

    id: str
    title: str = ""
    summary: str = ""
    charter: str = ""
    tier: str = Tier.STANDARD.value

    @classmethod
    def of(cls, role: RoleDefinition) -> Self:
        return cls(**asdict(role)) if role.is_bespoke else cls(role.id)

    @property
    def is_bespoke(self) -> bool:
        return bool(self.title or self.charter)

    @property
    def role(self) -> RoleDefinition:
        if self.is_bespoke:
            return RoleDefinition(**asdict(self))
        return RoleDefinition.from_catalog(self.id)


@dataclass(frozen=True)
class Definition:
    name: str
    roster: tuple[Seat, ...]
    workflow_ids: tuple[str, ...]
    """The allowed set. The first is the default."""
    description: str = ""
    workflow_texts: tuple[str, ...] = ()
    """The YAML of the workflows that are not built in."""
    review_gates: tuple[str, ...] = DEFAULT_GATES
    sandbox: SandboxPolicy = PROFILES["default"]

    @cached_property
    def own_workflows(self) -> list[Entry]:
        return [Entry.from_text(text, "blueprint") for text in self.workflow_texts]

    @cached_property
    def workflows(self) -> list[Entry]:
        """The allowed set, without any id that names nothing."""
        known = {entry.id: entry for entry in (*built_in_workflows(), *self.own_workflows)}
        return [known[each] for each in self.workflow_ids if each in known]

    @property
    def review_labels(self) -> list[str]:
        return [Gate(gate).label for gate in self.review_gates]

    @property
    def sandbox_profile(self) -> str:
        return "restricted" if self.sandbox.require_approval_for_all_shell else "default"


def differences(policy: SandboxPolicy, base: SandboxPolicy) -> dict[str, Any]:
    values = {field.name: getattr(policy, field.name) for field in fields(policy)}
    return {name: value for name, value in values.items() if value != getattr(base, name)}


STORED = TypeAdapter(Definition)
"""Reads and writes the JSON of a version's row."""
