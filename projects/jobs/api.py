"""The four routes that every kind of job has: status, result, cancel and retry."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.urls import URLPattern, path, reverse
from django.utils.functional import cached_property
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.jobs import actions
from projects.jobs.models import MAX_KEY_LENGTH, Job, Status
from projects.jobs.worker import JobKind
from projects.people.access import acting_user
from projects.refusals import Conflict, Refusal


class JobFailureSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField()
    retryable = serializers.BooleanField()


class JobIdSerializer(serializers.Serializer[Any]):
    job_id = serializers.UUIDField()


class JobSerializer(JobIdSerializer):
    """Each kind of job adds its own ``artifact``."""

    status = serializers.ChoiceField(Status.choices)
    attempt = serializers.IntegerField()
    failure = JobFailureSerializer(allow_null=True)
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)
    status_url = serializers.CharField()
    result_url = serializers.CharField()
    cancel_url = serializers.CharField()
    retry_url = serializers.CharField()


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
    artifact: type[serializers.Serializer[Any]]
    """The shape of what the job makes."""

    @cached_property
    def job_serializer(self) -> type[serializers.Serializer[Any]]:
        return self._serializer("Job", JobSerializer, artifact=self.artifact(allow_null=True))

    @cached_property
    def result_serializer(self) -> type[serializers.Serializer[Any]]:
        return self._serializer("Result", self.artifact, JobIdSerializer)

    def _serializer(
        self, noun: str, *bases: type, **fields: object
    ) -> type[serializers.Serializer[Any]]:
        return type(self.name.title().replace("_", "") + noun, bases, fields)

    def urls(self, prefix: str) -> list[URLPattern]:
        """For jobs of a project, the prefix captures ``project_id``."""
        routes, job = self, self.job_serializer

        class JobDetail(APIView):
            @extend_schema(summary="Read a job", responses=job)
            def get(self, request: Request, **ids: UUID) -> Response:
                return Response(routes.describe(request, routes.find(request, **ids)))

        class JobResult(APIView):
            @extend_schema(
                summary="Read what a completed job made", responses=routes.result_serializer
            )
            def get(self, request: Request, **ids: UUID) -> Response:
                found = routes.find(request, **ids)
                if found.status != Status.COMPLETED:
                    message = f"The job has no result: its status is {found.status}."
                    raise Conflict(f"{routes.name}_not_complete", message)
                result = {"job_id": found.pk, **(found.result or {})}
                return Response(routes.result_serializer(result).data)

        class Cancel(APIView):
            @extend_schema(summary="Cancel a job", responses=job)
            def post(self, request: Request, **ids: UUID) -> Response:
                found = routes.find(request, **ids)
                actions.cancel_job(acting_user(request), found)
                return Response(routes.describe(request, found))

        class Retry(APIView):
            @extend_schema(summary="Try a job again", responses={202: job})
            def post(self, request: Request, **ids: UUID) -> Response:
                found = routes.find(request, **ids)
                actions.retry_job(acting_user(request), found)
                return routes.accepted(request, found)

        base = f"{prefix}/<uuid:job_id>"
        return [
            path(base, JobDetail.as_view(), name=f"{self.name}_status"),
            path(f"{base}/result", JobResult.as_view(), name=f"{self.name}_result"),
            path(f"{base}/cancel", Cancel.as_view(), name=f"{self.name}_cancel"),
            path(f"{base}/retry", Retry.as_view(), name=f"{self.name}_retry"),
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
