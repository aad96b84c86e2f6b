"""Every write to a session."""

from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from memory.actors import Actor, Agent, require_contributor
from memory.context.models import lock_memory
from memory.mirror.queueing import mirror_soon
from memory.records import check
from memory.run_directory import find_runs
from memory.sessions.models import MAX_SUMMARY, Session
from projects.models import Project
from projects.refusals import Conflict


@transaction.atomic
def start_session(actor: Actor, project: Project, *, session_id: str = "", **notes: str) -> Session:
    """Open a session in place of the one before: the project's for a person, else the run's."""
    require_contributor(actor, project)
    lock_memory(project)
    run_id = run_of(actor)
    session = Session(
        project=project,
        run_id=run_id,
        session_id=session_id or str(uuid4()),
        updated_by=str(actor),
        **notes,
    )
    check(session)
    sessions = Session.objects.filter(project=project)
    if sessions.filter(session_id=session.session_id).exists():
        raise Conflict("session_exists", "A session with this id exists.", field="session_id")
    sessions.open().filter(run_id=run_id).update(ended_at=timezone.now())
    session.save()
    mirror_soon(project, actor)
    return session


@transaction.atomic
def update_session(actor: Actor, project: Project, *, end: bool = False, **notes: str) -> Session:
    """Change the open session, or open one. A run's begins as a copy of the project's."""
    require_contributor(actor, project)
    lock_memory(project)
    session = Session.objects.filter(project=project).current(run_of(actor))
    if session is None or session.run_id != run_of(actor):
        session = start_session(actor, project, **(session.notes if session else {}))
    for name in Session.NOTE_FIELDS:
        setattr(session, name, notes.get(name, getattr(session, name)))
    session.updated_by = str(actor)
    session.ended_at = timezone.now() if end else None
    check(session)
    session.save()
    mirror_soon(project, actor)
    return session


@transaction.atomic
def note_completed_run(project: Project, run_id: UUID, line: str) -> None:
    """End the run's session and any that a failed run left open, and add to the project's."""
    lock_memory(project)
    sessions = Session.objects.filter(project=project).open()
    runs = find_runs(project.pk, sessions.values_list("run_id", flat=True))
    going_on = [run.id for run in runs.values() if not run.has_ended and run.id != run_id]
    sessions.exclude(run_id=None).exclude(run_id__in=going_on).update(ended_at=timezone.now())

    if session := sessions.current():
        summary = f"{session.summary}\n{line}".strip()
        if len(summary) <= MAX_SUMMARY:  # What a person wrote is never cut to make room.
            sessions.filter(pk=session.pk).update(summary=summary)


def run_of(actor: Actor) -> UUID | None:
    return actor.root_run_id if isinstance(actor, Agent) else None
