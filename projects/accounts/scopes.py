"""How a token narrows its holder. ``projects.access`` and ``accessible_to`` enforce it."""

from dataclasses import dataclass
from uuid import UUID


@dataclass(frozen=True)
class Scope:
    """The default narrows nothing, and is the scope of a person who signed in."""

    token_id: int | None = None
    read_only: bool = False
    project_id: UUID | None = None
    held_by_site_admin: bool = False

    @property
    def is_narrow(self) -> bool:
        return self.read_only or self.project_id is not None
