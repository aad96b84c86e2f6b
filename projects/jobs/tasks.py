"""What can be done in the background, and how to ask for it. ``claiming`` carries it out."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from projects.base.connections import release_connection
from projects.jobs.models import QueuedTask, QueuedTaskQuerySet, from_now

CLUSTER = "jobs"
WATCH_SECONDS = 0.5

TASKS: dict[str, "Task"] = {}
"""By name. ``agentweaver.supervisor.background`` imports every module that defines one."""


@dataclass(frozen=True)
class Task:
    name: str
    """It is stored, so changing it takes a migration."""
    function: Callable[..., object]
    """Given the subject's id, if there is one. It is called again if it raises, or its worker
    dies, so a second call must do no harm."""
    at_once: int = 1
    """How many of these a worker has in hand. Each task has places of its own, so a slow one
    holds up no other."""
    give_up: Callable[[UUID], object] = lambda subject_id: None
    """Tells the subject that no attempts are left."""

    def __post_init__(self) -> None:
        if TASKS.setdefault(self.name, self) is not self:
            raise ValueError(f"Two tasks are named {self.name}.")

    @property
    def rows(self) -> QueuedTaskQuerySet:
        return QueuedTask.objects.filter(name=self.name)

    def queue(self, subject_id: UUID | None = None, *, after: timedelta = timedelta()) -> None:
        """Call this in the transaction that makes the work necessary, so that neither is lost."""
        self.rows.create(name=self.name, subject_id=subject_id, claimable_at=from_now(after))


class Watch:
    """Lets slow work ask, as often as it likes, whether the row that it serves still wants it."""

    def __init__(self, wanted: QuerySet[Any]) -> None:
        self.wanted = wanted
        self._look_at = 0.0

    def should_stop(self) -> bool:
        if time.monotonic() < self._look_at:
            return False
        is_wanted = self.wanted.exists()
        release_connection()
        if is_wanted:
            self._look_at = time.monotonic() + WATCH_SECONDS
        return not is_wanted
