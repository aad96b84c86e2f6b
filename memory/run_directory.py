"""What memory may know about a run. The app above it answers, through a slot."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from uuid import UUID

from projects.base.slots import Slot


@dataclass(frozen=True)
class RunFacts:
    id: UUID
    root_id: UUID
    """The run at the top of its family: its own id, unless it is a child."""
    title: str
    url: str
    has_ended: bool


describe_runs: Slot[[UUID, Collection[UUID]], list[RunFacts]] = Slot("describe_runs")


def find_runs(project_id: UUID, run_ids: Iterable[UUID | None]) -> dict[UUID, RunFacts]:
    """Those of the runs that exist in this project."""
    return {run.id: run for run in describe_runs(project_id, set(filter(None, run_ids)))}


def find_run(project_id: UUID, run_id: UUID) -> RunFacts | None:
    return find_runs(project_id, [run_id]).get(run_id)
