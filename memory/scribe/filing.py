"""The Scribe's task. It has one effect, however often it is carried out."""

import logging
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory.context.models import lock_memory
from memory.decisions.inbox import merge_lessons_of_run
from memory.decisions.models import InboxEntry
from memory.mirror.queueing import mirror_soon
from memory.scribe.lessons import PROPOSE_LESSONS
from memory.scribe.models import RunLog
from memory.sessions.actions import note_completed_run
from projects.jobs.models import Job
from projects.jobs.tasks import Task
from projects.jobs.worker import JOB
from projects.models import Project, Role
from projects.people.accounts.models import User

logger = logging.getLogger(__name__)


def hand_to_scribe(project: Project, run_id: UUID, **facts: Any) -> None:
    """Call this in the transaction that completes the run's work, so that neither is lost."""
    RunLog.objects.get_or_create(project=project, run_id=run_id, defaults=facts)
    FILE_RUN.queue(run_id)


def file_run(run_id: UUID) -> None:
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


FILE_RUN = Task("file_run", file_run, at_once=2)


def catch_up(project: Project) -> None:
    """File what the task has not got to. A run in a terminal has no worker behind it."""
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
            kind=PROPOSE_LESSONS.name,
            user=user,
            is_automatic=True,
            project=log.project,
            input={"log": log.pk},
        )
        JOB.queue(log.lessons_job.pk)
    else:
        log.failure = "No lessons were proposed, because the project has no owner."
