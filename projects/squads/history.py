"""The runs in a member's history. The app above answers, through a slot."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from projects.base.slots import Slot
from projects.squads.models import Member


@dataclass(frozen=True)
class RunWorkedIn:
    run_id: UUID
    title: str
    url: str
    status: str
    status_label: str
    created_at: datetime

    @property
    def description(self) -> str:
        return f"Worked on “{self.title}” ({self.status_label})"


runs_worked_in: Slot[[Member, int], list[RunWorkedIn]] = Slot("runs_worked_in")
"""At most that many, newest first. Work in a child run counts for its parent."""
