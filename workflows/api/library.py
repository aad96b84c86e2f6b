"""REST for the ways into and out of the library: templates, imports and the trash."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated
from projects.web.rest.fields import Texts
from projects.web.rest.paging import PAGE_PARAMETERS, page_of
from workflows.api.serializers import DuplicateSerializer, ProblemSerializer
from workflows.language import Input
from workflows.library import actions
from workflows.library.importing import import_workflow
from workflows.library.listing import get_listed, listed_templates
from workflows.library.trash import purge_workflow, restore_workflow
from workflows.models import DeletedWorkflow


class TemplateInputSerializer(serializers.Serializer[Input]):
    key = serializers.CharField()
    type = serializers.CharField()
    options = Texts()
    default = serializers.CharField(allow_blank=True)
    description = serializers.CharField(allow_blank=True)


class WorkflowTemplateSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    name = serializers.CharField()
    description = serializers.CharField(allow_blank=True)
    inputs = TemplateInputSerializer(many=True)


class WorkflowFileSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    file = serializers.CharField(source="source")
    digest = serializers.CharField()


class ImportedWorkflowSerializer(WorkflowFileSerializer):
    warnings = ProblemSerializer(many=True)


class InstantiateSerializer(DuplicateSerializer):
    inputs = serializers.DictField(default=dict, help_text="They become the inputs' defaults.")


class WorkflowImportSerializer(serializers.Serializer[None]):
    text = serializers.CharField(trim_whitespace=False, help_text="A JSON flow, or YAML.")
    id = serializers.CharField(default="", allow_blank=True)


class WorkflowActiveSerializer(serializers.Serializer[Any]):
    active = serializers.BooleanField()


class DeletedWorkflowSerializer(serializers.ModelSerializer[DeletedWorkflow]):
    file = serializers.CharField(source="source")
    deleted_by = serializers.CharField(allow_null=True)

    class Meta:
        model = DeletedWorkflow
        fields = ["id", "workflow_id", "name", "file", "deleted_by", "deleted_at"]


class TemplateList(ProjectView):
    @extend_schema(summary="List templates", responses=WorkflowTemplateSerializer(many=True))
    def get(self, request: Request, project_id: UUID) -> Response:
        listed = listed_templates(self.project)
        templates = [each.entry.valid_workflow() for each in listed]
        return Response(WorkflowTemplateSerializer(templates, many=True).data)


class Instantiate(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Make a workflow from a template",
        request=InstantiateSerializer,
        responses={201: WorkflowFileSerializer},
    )
    def post(self, request: Request, project_id: UUID, key: str) -> Response:
        template = get_listed(self.project, key)
        body = validated(InstantiateSerializer, request.data)
        made = actions.instantiate_template(self.user, self.project, template.entry.id, **body)
        return Response(WorkflowFileSerializer(made).data, status.HTTP_201_CREATED)


class Active(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Activate or deactivate a workflow",
        request=WorkflowActiveSerializer,
        responses=WorkflowActiveSerializer,
    )
    def put(self, request: Request, project_id: UUID, key: str) -> Response:
        body = validated(WorkflowActiveSerializer, request.data)
        actions.set_active(self.user, self.project, get_listed(self.project, key).entry.id, **body)
        return Response(WorkflowActiveSerializer(body).data)


class Import(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Import a JSON flow or a workflow",
        request=WorkflowImportSerializer,
        responses={201: ImportedWorkflowSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        body = validated(WorkflowImportSerializer, request.data)
        made, warnings = import_workflow(self.user, self.project, body["text"], new_id=body["id"])
        result = {"id": made.id, "source": made.source, "digest": made.digest, "warnings": warnings}
        return Response(ImportedWorkflowSerializer(result).data, status.HTTP_201_CREATED)


class Trash(ProjectView):
    @extend_schema(
        summary="List deleted workflows",
        parameters=PAGE_PARAMETERS,
        responses=DeletedWorkflowSerializer(many=True),
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        deleted = self.project.deleted_workflows
        rows, headers = page_of(request, deleted.defer("content").select_related("deleted_by"))
        return Response(DeletedWorkflowSerializer(rows, many=True).data, headers=headers)


class Purge(ProjectView):
    @extend_schema(summary="Forget a deleted workflow for good", responses={204: None})
    def delete(self, request: Request, project_id: UUID, deleted_id: int) -> Response:
        purge_workflow(self.user, get_object_or_404(self.project.deleted_workflows, pk=deleted_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Restore(ProjectView):
    @extend_schema(
        summary="Restore a deleted workflow", request=None, responses=WorkflowFileSerializer
    )
    def post(self, request: Request, project_id: UUID, deleted_id: int) -> Response:
        deleted = get_object_or_404(self.project.deleted_workflows, pk=deleted_id)
        restored = restore_workflow(self.user, deleted)
        return Response(WorkflowFileSerializer(restored).data)
