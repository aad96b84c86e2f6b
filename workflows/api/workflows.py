from typing import Any
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import status
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.models import Project, Role
from projects.people.project_view import ProjectView
from projects.web.openapi.errors import errors
from projects.web.rest.bodies import validated
from projects.web.rest.fields import one_of
from workflows.api import representation, shapes
from workflows.api.grammar_shapes import GrammarSerializer
from workflows.api.serializers import (
    DefaultSerializer,
    DuplicateSerializer,
    GraphSerializer,
    YamlSerializer,
)
from workflows.language import describe_grammar, load
from workflows.library import actions
from workflows.library.entries import DEFAULT_ID, find_file
from workflows.library.listing import get_listed, listed_workflows
from workflows.library.resources import Resources

EXPECTED_DIGEST = OpenApiParameter(
    "expected_digest", description="The version of the file that you read. Another gets 409."
)


class GrammarView(APIView):
    authentication_classes = ()
    permission_classes = (AllowAny,)

    @extend_schema(responses=GrammarSerializer)
    def get(self, request: Request) -> Response:
        """The workflow language: fields, limits, node types, transitions and triggers."""
        return Response(describe_grammar())


class WorkflowList(ProjectView):
    @extend_schema(summary="List a project's workflows", responses=shapes.WorkflowLibrarySerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(_library(self.project))


class WorkflowDetail(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Read a workflow", responses={200: shapes.WorkflowSerializer, **errors(422)}
    )
    def get(self, request: Request, project_id: UUID, key: str) -> Response:
        return Response(representation.detail(get_listed(self.project, key)))

    @extend_schema(
        summary="Create or replace a workflow",
        request=YamlSerializer,
        responses=shapes.SavedWorkflowSerializer,
    )
    def put(self, request: Request, project_id: UUID, key: str) -> Response:
        body = validated(YamlSerializer, request.data)
        text, digest = body["yaml"], body["expected_digest"]
        saved = actions.save_workflow(self.user, self.project, key, text, expected_digest=digest)
        detail = representation.detail(get_listed(self.project, key))
        return Response({**detail, "digest": saved.digest})

    @extend_schema(
        summary="Move a workflow to the trash", parameters=[EXPECTED_DIGEST], responses={204: None}
    )
    def delete(self, request: Request, project_id: UUID, key: str) -> Response:
        entry = get_listed(self.project, key).entry
        digest = request.query_params.get("expected_digest")
        actions.delete_workflow(self.user, self.project, entry, expected_digest=digest)
        return Response(status=status.HTTP_204_NO_CONTENT)


# These three share their address with a workflow of the same id, whose methods they inherit.


class Default(WorkflowDetail):
    def required_role(self) -> Role:
        chooses = self.request.method == "PUT" and "yaml" not in self.request.data
        return Role.OWNER if chooses else super().required_role()

    @extend_schema(
        summary="Choose the default workflow, or with yaml, save the one called default",
        request=one_of(DefaultSerializer, YamlSerializer),
        responses=one_of(shapes.WorkflowLibrarySerializer, shapes.SavedWorkflowSerializer),
    )
    def put(self, request: Request, project_id: UUID, key: str) -> Response:
        if "yaml" in request.data:
            return super().put(request, project_id, key)
        body = validated(DefaultSerializer, request.data)
        actions.set_default_workflow(self.user, self.project, body["workflow_id"] or "")
        return Response(_library(self.project))


class Sync(WorkflowDetail):
    def required_role(self) -> Role:
        return Role.VIEWER if self.request.method == "POST" else super().required_role()

    @extend_schema(
        summary="Read the workflow files again", responses=shapes.WorkflowLibrarySerializer
    )
    def post(self, request: Request, project_id: UUID, key: str) -> Response:
        return Response(_library(self.project))


class Validate(WorkflowDetail):
    def required_role(self) -> Role:
        return Role.VIEWER if self.request.method == "POST" else super().required_role()

    @extend_schema(
        summary="Check a workflow without saving it",
        request=YamlSerializer,
        responses=shapes.WorkflowVerdictSerializer,
    )
    def post(self, request: Request, project_id: UUID, key: str) -> Response:
        body = validated(YamlSerializer, request.data)
        return Response(representation.verdict(Resources(self.project).checked(load(body["yaml"]))))


class Yaml(ProjectView):
    @extend_schema(summary="Read a workflow's file", responses=shapes.WorkflowTextSerializer)
    def get(self, request: Request, project_id: UUID, key: str) -> Response:
        entry = get_listed(self.project, key).entry
        if entry.is_built_in:  # An unedited copy is the file that a PUT would replace.
            entry = find_file(self.project, entry.id) or entry
        return Response({"yaml": entry.file_text, "digest": entry.digest})


class Graph(ProjectView):
    @extend_schema(
        summary="Read a workflow as a graph", responses={200: GraphSerializer, **errors(422)}
    )
    def get(self, request: Request, project_id: UUID, key: str) -> Response:
        entry = get_listed(self.project, key).entry
        return Response(representation.graph(entry.valid_workflow()))


class Duplicate(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Copy a workflow",
        request=DuplicateSerializer,
        responses={201: shapes.WorkflowSerializer},
    )
    def post(self, request: Request, project_id: UUID, key: str) -> Response:
        original = get_listed(self.project, key).entry
        body = validated(DuplicateSerializer, request.data)
        copy = actions.duplicate_workflow(self.user, self.project, original.id, **body)
        detail = representation.detail(get_listed(self.project, copy.id))
        return Response(detail, status.HTTP_201_CREATED)


def _library(project: Project) -> dict[str, Any]:
    return {
        "default_workflow_id": project.default_workflow_id or DEFAULT_ID,
        "workflows": [representation.summary(each) for each in listed_workflows(project)],
    }
