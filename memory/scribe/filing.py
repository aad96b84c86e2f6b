"""The Scribe's django-q2 job. It has one effect, however often it is delivered."""

import logging
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory.context.models import lock_memory
from memory.decisions.inbox import merge_lessons_of_run
from memory.decisions.models import InboxEntry
from memory.mirror.queueing import mirror_soon
from memory.scribe.models import RunLog
from memory.sessions.actions import note_completed_run
from projects.accounts.models import User
from projects.background import queue_job
from projects.jobs.models import Job
from projects.jobs.worker import enqueue
from projects.models import Project, Role

logger = logging.getLogger(__name__)

LESSONS_JOB = "memory.scribe.lessons.PROPOSE_LESSONS"


def hand_to_scribe(project: Project, run_id: UUID, **facts: Any) -> None:
    """Call this in the transaction that completes the run's work, so that neither is lost."""
    RunLog.objects.get_or_create(project=project, run_id=run_id, defaults=facts)
    queue_job(f"{__name__}.file_run", str(run_id))


def file_run(run_id: UUID | str) -> None:
    unfiled = RunLog.objects.filter(run_id=run_id, filed_at=None)
    try:
        with transaction.atomic():
            if log := unfiled.select_related("project").first():
                lock_memory(log.project)
                if unfiled.update(filed_at=timezone.now()):
                    _file(log)
    except Exception:
        logger.exception("The Scribe could not file run %s", run_id)
        unfiled.update(
            failure="The Scribe could not file this run, and will try again when the next one "
            "starts. The server's log has the cause."
        )


def catch_up(project: Project) -> None:
    """File what the job has not got to. A run in a terminal has no worker behind it."""
    unfiled = RunLog.objects.filter(project=project, filed_at=None).order_by("pk")
    for run_id in unfiled.values_list("run_id", flat=True):
        file_run(run_id)


def _file(log: RunLog) -> None:
    project = log.project
    log.merged = [entry.title for entry in merge_lessons_of_run(project, log.run_id)]
    left = InboxEntry.objects.filter(project=project, root_run_id=log.run_id).pending()
    log.left_pending = list(left.order_by("pk").values_list("title", flat=True))
    note_completed_run(project, log.run_id, f"{log.title}: {log.outcome}")
    log.failure = ""
    if log.setbacks and not project.is_demo:  # The demo has no model to ask.
        _ask_for_lessons(log)
    log.save(update_fields=["merged", "left_pending", "lessons_job", "failure"])
    mirror_soon(project)


def _ask_for_lessons(log: RunLog) -> None:
    """A job of its own, so that a slow or failing model holds up nothing else."""
    owners = User.objects.filter(memberships__project=log.project, memberships__role=Role.OWNER)
    if log.budget_id is None:
        log.failure = "No lessons were proposed, because the run had spent its budget."
    elif user := log.started_by or owners.first():
        log.lessons_job = Job.objects.create(
            kind=LESSONS_JOB, user=user, project=log.project, input={"log": log.pk}
        )
        enqueue(log.lessons_job.pk)
    else:
        log.failure = "No lessons were proposed, because the project has no owner."
