"""The four routes that every kind of job has: status, result, cancel and retry."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.urls import URLPattern, path, reverse
from django.utils.functional import cached_property
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from projects.access import acting_user
from projects.jobs import actions
from projects.jobs.models import MAX_KEY_LENGTH, Job, Status
from projects.jobs.serializers import JobIdSerializer, JobSerializer
from projects.jobs.worker import JobKind
from projects.refusals import Conflict, Refusal


def idempotency_header(*, required: bool = False) -> OpenApiParameter:
    schema = {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH}
    description = "A repeated request with the same key starts no second job."
    return OpenApiParameter("Idempotency-Key", schema, "header", required, description)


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

    kind: JobKind
    name: str
    """Such as ``blueprint_generation``. It names the routes and the "not complete" error."""
    artifact: type[Serializer[Any]]
    """The shape of what the job makes."""

    @cached_property
    def job_serializer(self) -> type[Serializer[Any]]:
        return self._serializer("Job", JobSerializer, artifact=self.artifact(allow_null=True))

    @cached_property
    def result_serializer(self) -> type[Serializer[Any]]:
        return self._serializer("Result", self.artifact, JobIdSerializer)

    def _serializer(self, noun: str, *bases: type, **fields: object) -> type[Serializer[Any]]:
        return type(self.name.title().replace("_", "") + noun, bases, fields)

    def urls(self, prefix: str) -> list[URLPattern]:
        """For jobs of a project, the prefix captures ``project_id``."""
        job = self.job_serializer

        @extend_schema(summary="Read a job", responses=job)
        @api_view(["GET"])
        def status(request: Request, /, **ids: UUID) -> Response:
            return Response(self.describe(request, self.find(request, **ids)))

        @extend_schema(summary="Read what a completed job made", responses=self.result_serializer)
        @api_view(["GET"])
        def result(request: Request, /, **ids: UUID) -> Response:
            found = self.find(request, **ids)
            if found.status != Status.COMPLETED:
                message = f"The job has no result: its status is {found.status}."
                raise Conflict(f"{self.name}_not_complete", message)
            return Response(
                self.result_serializer({"job_id": found.pk, **(found.result or {})}).data
            )

        @extend_schema(summary="Cancel a job", responses=job)
        @api_view(["POST"])
        def cancel(request: Request, /, **ids: UUID) -> Response:
            found = self.find(request, **ids)
            actions.cancel_job(acting_user(request), found)
            return Response(self.describe(request, found))

        @extend_schema(summary="Try a job again", responses={202: job})
        @api_view(["POST"])
        def retry(request: Request, /, **ids: UUID) -> Response:
            found = self.find(request, **ids)
            actions.retry_job(acting_user(request), found)
            return self.accepted(request, found)

        base = f"{prefix}/<uuid:job_id>"
        return [
            path(base, status, name=f"{self.name}_status"),
            path(f"{base}/result", result, name=f"{self.name}_result"),
            path(f"{base}/cancel", cancel, name=f"{self.name}_cancel"),
            path(f"{base}/retry", retry, name=f"{self.name}_retry"),
        ]

    def accepted(self, request: Request, job: Job) -> Response:
        body = self.describe(request, job)
        return Response(body, status=202, headers={"Location": body["status_url"]})

    def describe(self, request: Request, job: Job) -> dict[str, Any]:
        assert request.resolver_match is not None
        name = ":".join([*request.resolver_match.namespaces, self.name])
        args = [job.project_id, job.pk] if job.project_id else [job.pk]
        values = {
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
        return dict(self.job_serializer(values).data)

    def find(self, request: Request, job_id: UUID, project_id: UUID | None = None) -> Job:
        return actions.get_job(
            acting_user(request), job_id, kind=self.kind.name, project=project_id
        )
