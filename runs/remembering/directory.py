"""Answers memory's questions about runs. ``settings.MEMORY_RUN_DIRECTORY`` points here."""

from collections.abc import Collection
from uuid import UUID

from memory.run_directory import RunFacts
from runs.models import Run


def describe_runs(project_id: UUID, run_ids: Collection[UUID]) -> list[RunFacts]:
    return [
        RunFacts(
            run.pk, run.parent_id or run.pk, run.title, run.get_absolute_url(), bool(run.ended_at)
        )
        for run in Run.objects.filter(project_id=project_id, pk__in=run_ids).defer("pinned_yaml")
    ]
