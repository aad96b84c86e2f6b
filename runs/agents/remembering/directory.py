"""Answers what memory and squads ask of the apps above them."""

from collections.abc import Collection
from uuid import UUID

from django.db.models.functions import Coalesce

from memory.agent_memory.models import Memory
from memory.decisions.models import Decision, InboxEntry
from memory.messages.models import Message
from memory.records import Provenance
from memory.run_directory import RunFacts
from projects.models import Project
from projects.squads.history import RunWorkedIn
from projects.squads.models import Member
from runs.models import Run, Step, Subtask


def describe_runs(project_id: UUID, run_ids: Collection[UUID]) -> list[RunFacts]:
    return [
        RunFacts(
            run.pk, run.parent_id or run.pk, run.title, run.get_absolute_url(), bool(run.ended_at)
        )
        for run in Run.objects.filter(project_id=project_id, pk__in=run_ids).defer("pinned_yaml")
    ]


def names_on_record(project: Project) -> set[str]:
    """The agents that have memory, decisions, messages or planned work.

    A note imported from the repository is left out, since it may be for a member yet to be cast.
    """
    messages = Message.objects.filter(project=project)
    columns = [
        messages.values_list("sender"),
        messages.values_list("recipient"),
        Subtask.objects.filter(plan__run__project=project).values_list("agent_name"),
        *(
            records.filter(project=project)
            .exclude(provenance=Provenance.LEGACY)
            .values_list("agent_name")
            for records in (Memory.objects, Decision.objects, InboxEntry.objects)
        ),
    ]
    return {name for column in columns for (name,) in column.order_by().distinct()}


def runs_worked_in(member: Member, limit: int) -> list[RunWorkedIn]:
    steps = Step.objects.own().filter(run__project=member.project_id, agent_name=member.name)
    runs = Run.objects.filter(pk__in=steps.values(root=Coalesce("run__parent", "run")))
    return [
        RunWorkedIn(
            run.pk,
            run.title,
            run.get_absolute_url(),
            run.status,
            run.get_status_display(),
            run.created_at,
        )
        for run in runs.only("task", "status", "created_at")[:limit]
    ]
