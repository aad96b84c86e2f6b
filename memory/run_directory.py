"""What memory may know about a run. The app above it answers, through a setting."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string


@dataclass(frozen=True)
class RunFacts:
    id: UUID
    root_id: UUID
    """The run at the top of its family: its own id, unless it is a child."""
    title: str
    url: str
    has_ended: bool


def find_runs(project_id: UUID, run_ids: Iterable[UUID | None]) -> dict[UUID, RunFacts]:
    """Those of the runs that exist in this project."""
    describe = import_string(settings.MEMORY_RUN_DIRECTORY)
    return {run.id: run for run in describe(project_id, set(filter(None, run_ids)))}


def find_run(project_id: UUID, run_id: UUID) -> RunFacts | None:
    return find_runs(project_id, [run_id]).get(run_id)
