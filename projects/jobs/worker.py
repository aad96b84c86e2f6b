"""Carrying a job out. A message only says "go and claim it", so a repeated one does no harm."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.tasks import schedule

from projects.background import queue_job
from projects.jobs.models import MAX_ATTEMPTS, Job, JobQuerySet, Status
from projects.refusals import Refusal

logger = logging.getLogger(__name__)

TASK = f"{__name__}.carry_out"
HEARTBEAT_SECONDS = 0.5


class JobFailed(Exception):
    """Ends the job by name. ``retryable`` says whether the same input could succeed later."""

    def __init__(self, code: str, message: str, *, retryable: bool = True) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retryable = retryable


class Superseded(Exception):
    """The job was cancelled, or has passed to another worker."""


class Attempt:
    """One worker's hold on a job."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._next_heartbeat = 0.0

    @property
    def held(self) -> JobQuerySet:
        """The job's row, while this attempt may still write to it."""
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, status=Status.RUNNING)

    def should_stop(self) -> bool:
        """Renew the lease, and say whether it has been lost."""
        if time.monotonic() < self._next_heartbeat:
            return False
        if not self.held.update(lease_expires_at=_lease_end()):
            return True
        self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
        return False


@dataclass(frozen=True)
class JobKind:
    work: Callable[[Attempt], Any]
    """The slow part. It writes nothing, since it may be repeated after a crash."""
    keep: Callable[[Job, Any], dict[str, Any]] = lambda job, answer: answer
    """Takes what ``work`` returned, makes any rows, and returns the job's JSON result. It runs in
    the transaction that completes the job, so it takes effect once."""


def enqueue(job_id: UUID) -> None:
    queue_job(TASK, str(job_id))


def carry_out(job_id: UUID | str) -> None:
    job = _claim(job_id)
    if job is None:
        return
    attempt = Attempt(job)
    try:
        kind: JobKind = import_string(job.kind)
        answer = kind.work(attempt)
        with transaction.atomic():
            if attempt.held.end(Status.COMPLETED):
                Job.objects.filter(pk=job.pk).update(result=kind.keep(job, answer))
    except Superseded:
        pass
    except JobFailed as failure:
        attempt.held.fail(failure.code, failure.message, retryable=failure.retryable)
    except Refusal as refusal:
        attempt.held.fail(refusal.code, refusal.message)
    except PermissionDenied as denial:
        attempt.held.fail("forbidden", str(denial), retryable=False)
    except Exception:
        logger.exception("Job %s failed", job.pk)
        attempt.held.fail("internal_error", "Something went wrong. The server's log has the cause.")


@transaction.atomic
def _claim(job_id: UUID | str) -> Job | None:
    job = Job.objects.select_for_update().filter(pk=job_id).first()
    if job is None or not job.is_under_way:
        return None
    if job.status == Status.RUNNING:
        if job.lease_expires_at and job.lease_expires_at > timezone.now():
            _look_again(job)
            return None
        if job.attempt >= MAX_ATTEMPTS:
            message = "The worker stopped before it had finished, and no attempts are left."
            Job.objects.filter(pk=job.pk).fail("worker_lost", message, retryable=False)
            return None
        job.attempt += 1
    job.status, job.lease_expires_at = Status.RUNNING, _lease_end()
    job.save()
    _look_again(job)
    return job


def _look_again(job: Job) -> None:
    """Nothing announces a worker's death, so deliver the job again when its lease is due."""
    schedule(TASK, str(job.pk), next_run=job.lease_expires_at)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.AGENTWEAVER_LEASE_SECONDS)
