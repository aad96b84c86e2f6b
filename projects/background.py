"""The queue of short jobs, which must never wait behind the runs."""

from django.conf import settings
from django_q.tasks import async_task

JOBS_CLUSTER = str(settings.Q_CLUSTER["name"])


def queue_job(function: str, *arguments: object) -> None:
    """Left to itself, django-q2 would use the caller's cluster, whose workers drive runs."""
    async_task(function, *arguments, cluster=JOBS_CLUSTER)
