"""Starting, cancelling and retrying jobs."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from projects.jobs.models import MAX_ATTEMPTS, MAX_KEY_LENGTH, Job, Status
from projects.jobs.worker import JOB, JobKind
from projects.models import Project, Role
from projects.people.access import require_full_scope, require_role, require_writer
from projects.people.accounts.models import User
from projects.refusals import Conflict, Refusal, TooManyRequests
from projects.squads.tiers import drafting_model

JOBS_PER_HOUR = 30
KEPT_FOR = timedelta(days=30)


def get_job(user: User, job_id: UUID, **scope: object) -> Job:
    return get_object_or_404(Job.objects.accessible_to(user), pk=job_id, **scope)


@transaction.atomic
def start_job(
    user: User,
    kind: JobKind,
    input: dict[str, Any],
    *,
    project: Project | None = None,
    idempotency_key: str = "",
) -> Job:
    """Queue a job, or return the one this key started."""
    if project:
        require_role(user, project, Role.CONTRIBUTOR)
    else:
        require_full_scope(user)
    if len(idempotency_key) > MAX_KEY_LENGTH or not idempotency_key.isprintable():
        message = f"An idempotency key is at most {MAX_KEY_LENGTH} printable characters."
        raise Refusal("invalid_idempotency_key", message)
    # One start at a time for each person, so that neither the key nor the limit can be raced.
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    now = timezone.now()
    user.jobs.filter(ended_at__lt=now - KEPT_FOR).delete()

    earlier = user.jobs.filter(kind=kind.name, idempotency_key=idempotency_key)
    if idempotency_key and (job := earlier.first()):
        if (job.input, job.project) != (input, project):
            message = "This idempotency key was already used for a different request."
            raise Conflict("idempotency_key_conflict", message)
        return job

    drafting_model(project)  # Refuse now rather than fail in a moment.
    hour_ago = now - timedelta(hours=1)
    asked_for = user.jobs.filter(is_automatic=False, created_at__gt=hour_ago)
    if oldest := asked_for[JOBS_PER_HOUR - 1 :].first():
        message = f"You can ask for {JOBS_PER_HOUR} generations an hour. Try again later."
        raise TooManyRequests(message, retry_after=(oldest.created_at - hour_ago).seconds + 1)
    job = user.jobs.create(
        kind=kind.name, input=input, project=project, idempotency_key=idempotency_key
    )
    JOB.queue(job.pk)
    return job


def cancel_job(user: User, job: Job) -> None:
    """The worker notices within a second, and closes its connection to the model."""
    require_writer(user)
    Job.objects.accessible_to(user).filter(pk=job.pk).end(Status.CANCELLED)
    job.refresh_from_db()
    if job.status != Status.CANCELLED:
        raise Conflict("job_ended", "This job has already ended.")


@transaction.atomic
def retry_job(user: User, job: Job) -> None:
    if job.project:
        require_role(user, job.project, Role.CONTRIBUTOR)
    else:
        require_full_scope(user)
    as_seen = Job.objects.accessible_to(user).filter(pk=job.pk, attempt=job.attempt)
    if not job.can_retry or not as_seen.update(
        status=Status.QUEUED, attempt=job.attempt + 1, failure=None, ended_at=None
    ):
        raise Conflict(
            "job_not_retryable",
            "Only a cancelled job, or one whose failure may pass, can be tried again, and a job "
            f"has {MAX_ATTEMPTS} attempts in all.",
        )
    JOB.queue(job.pk)
    job.refresh_from_db()
