"""The four routes that every kind of job has: status, result, cancel and retry."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.urls import URLPattern, path, reverse
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user
from projects.jobs import actions
from projects.jobs.models import Job, Status
from projects.refusals import Conflict, Refusal


def idempotency_key(request: Request, *, required: bool = False) -> str:
    key: str = request.headers.get("Idempotency-Key", "").strip()
    if required and not key:
        raise Refusal(
            "idempotency_key_required",
            "Send an Idempotency-Key header, so that a repeated request starts no second job.",
        )
    return key


@dataclass(frozen=True)
class JobRoutes:
    """Add ``urls()`` beside the route that starts the job, and answer there with ``accepted()``."""

    kind: str
    name: str
    """Such as ``blueprint_generation``. It names the routes and the "not complete" error."""

    def urls(self, prefix: str) -> list[URLPattern]:
        """For jobs of a project, the prefix captures ``project_id``."""
        job, given = f"{prefix}/<uuid:job_id>", {"routes": self}
        return [
            path(job, status, given, name=f"{self.name}_status"),
            path(f"{job}/result", result, given, name=f"{self.name}_result"),
            path(f"{job}/cancel", cancel, given, name=f"{self.name}_cancel"),
            path(f"{job}/retry", retry, given, name=f"{self.name}_retry"),
        ]

    def accepted(self, request: Request, job: Job) -> Response:
        body = self.describe(request, job)
        return Response(body, status=202, headers={"Location": body["status_url"]})

    def describe(self, request: Request, job: Job) -> dict[str, Any]:
        assert request.resolver_match is not None
        name = ":".join([*request.resolver_match.namespaces, self.name])
        args = [job.project_id, job.pk] if job.project_id else [job.pk]
        return {
            "job_id": job.pk,
            "status": job.status,
            "attempt": job.attempt,
            "artifact": job.result,
            "failure": job.failure and {**job.failure, "retryable": job.can_retry},
            "created_at": job.created_at,
            "ended_at": job.ended_at,
            **{
                f"{route}_url": reverse(f"{name}_{route}", args=args)
                for route in ("status", "result", "cancel", "retry")
            },
        }

    def find(self, request: Request, job_id: UUID, project_id: UUID | None = None) -> Job:
        return actions.get_job(acting_user(request), job_id, kind=self.kind, project=project_id)


@api_view(["GET"])
def status(request: Request, /, routes: JobRoutes, **ids: UUID) -> Response:
    return Response(routes.describe(request, routes.find(request, **ids)))


@api_view(["GET"])
def result(request: Request, /, routes: JobRoutes, **ids: UUID) -> Response:
    job = routes.find(request, **ids)
    if job.status != Status.COMPLETED:
        message = f"The job has no result: its status is {job.status}."
        raise Conflict(f"{routes.name}_not_complete", message)
    return Response({"job_id": job.pk, **(job.result or {})})


@api_view(["POST"])
def cancel(request: Request, /, routes: JobRoutes, **ids: UUID) -> Response:
    job = routes.find(request, **ids)
    actions.cancel_job(acting_user(request), job)
    return Response(routes.describe(request, job))


@api_view(["POST"])
def retry(request: Request, /, routes: JobRoutes, **ids: UUID) -> Response:
    job = routes.find(request, **ids)
    actions.retry_job(acting_user(request), job)
    return routes.accepted(request, job)
