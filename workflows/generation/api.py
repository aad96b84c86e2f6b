from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.jobs.api import JobRoutes, idempotency_header, idempotency_key
from projects.web.rest.bodies import validated
from workflows.api.serializers import GraphSerializer
from workflows.api.workflows import WorkflowDetail
from workflows.generation import drafting


class GeneratedWorkflow(serializers.Serializer[Any]):
    yaml = serializers.CharField()
    workflow_id = serializers.CharField()
    was_corrected = serializers.BooleanField()
    mode = serializers.ChoiceField(["create", "edit"])
    base_digest = serializers.CharField(help_text="Of the workflow that was edited, if any.")
    graph = GraphSerializer()


ROUTES = JobRoutes(drafting.KIND, "workflow_generation", GeneratedWorkflow)


class GenerationSerializer(serializers.Serializer[Any]):
    description = serializers.CharField()
    base_workflow_id = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    base_yaml = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, trim_whitespace=False
    )
    content_only = serializers.BooleanField(default=False)


class Generate(WorkflowDetail):
    """Shares its address with a workflow called "generate", whose methods it inherits."""

    @extend_schema(
        summary="Have a model draft or edit a workflow",
        parameters=[idempotency_header(required=True)],
        request=GenerationSerializer,
        responses={202: ROUTES.job_serializer},
    )
    def post(self, request: Request, project_id: UUID, key: str) -> Response:
        body = validated(GenerationSerializer, request.data)
        given = {name: value for name, value in body.items() if value is not None}
        once = idempotency_key(request, required=True)
        job = drafting.start_generation(self.user, self.project, **given, idempotency_key=once)
        return ROUTES.accepted(request, job)
