from typing import Any
from uuid import UUID

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.api import ProjectList
from projects.jobs.api import JobRoutes, idempotency_header, idempotency_key
from projects.models import Role
from projects.people.access import acting_user
from projects.people.project_view import ProjectView
from projects.refusals import Refusal
from projects.serializers import NewProjectSerializer
from projects.web.openapi.errors import errors
from projects.web.rest.bodies import validated
from projects.web.rest.fields import Texts
from projects.web.rest.paging import PAGE_PARAMETERS, page_of
from workflows.blueprints import actions, checking, exchange, generation, instantiation
from workflows.blueprints import representation as shown
from workflows.blueprints.capture import save_as_blueprint
from workflows.blueprints.catalog import Blueprint, get_blueprint, history, list_blueprints
from workflows.blueprints.checking import InvalidBlueprint
from workflows.blueprints.loosening import loosenings

GENERATION_ROUTES = JobRoutes(generation.KIND, "blueprint_generation", shown.GeneratedBlueprint)
DOCUMENT = "As BlueprintDocument, in any spelling of its keys. It needs name and roster."


class BlueprintDocumentSerializer(serializers.Serializer[None]):
    blueprint = serializers.DictField(help_text=DOCUMENT)
    generated_workflow_yaml = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, trim_whitespace=False
    )


class BlueprintEditSerializer(BlueprintDocumentSerializer):
    expected_version = serializers.IntegerField()


class BlueprintSharingSerializer(serializers.Serializer[None]):
    is_shared = serializers.BooleanField()


class BlueprintDescriptionSerializer(serializers.Serializer[None]):
    description = serializers.CharField()


class BlueprintNameSerializer(serializers.Serializer[None]):
    name = serializers.CharField(max_length=checking.MAX_NAME_LENGTH)
    description = serializers.CharField(default="", allow_blank=True)


class BlueprintChoiceSerializer(BlueprintDocumentSerializer):
    """A blueprint of the catalog, or one that is sent along."""

    blueprint_id = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    blueprint = serializers.DictField(required=False, allow_null=True, help_text=DOCUMENT)
    accept_loosening = Texts(default=list, max_length=20)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("blueprint_id") and attrs.get("blueprint") is not None:
            raise serializers.ValidationError("Give blueprint_id or blueprint, and not both.")
        return attrs


class ProjectAndBlueprintSerializer(NewProjectSerializer, BlueprintChoiceSerializer):
    """A new project, and optionally the blueprint to make it from."""


class BlueprintList(APIView):
    @extend_schema(
        summary="List blueprints",
        parameters=PAGE_PARAMETERS,
        responses={200: shown.Blueprints, **errors(404)},
    )
    def get(self, request: Request) -> Response:
        blueprints, headers = page_of(request, list_blueprints(acting_user(request)))
        return Response(shown.Blueprints({"blueprints": blueprints}).data, headers=headers)

    @extend_schema(
        summary="Import a blueprint",
        request=BlueprintDocumentSerializer,
        responses={201: shown.SavedBlueprintSerializer},
    )
    def post(self, request: Request) -> Response:
        body = validated(BlueprintDocumentSerializer, request.data)
        definition, warnings = exchange.read(body)
        blueprint = actions.create_blueprint(acting_user(request), definition)
        return Response(
            shown.SavedBlueprintSerializer(blueprint, context={"warnings": warnings}).data,
            status.HTTP_201_CREATED,
        )


class BlueprintDetail(APIView):
    @extend_schema(summary="Read a blueprint", responses=shown.BlueprintSerializer)
    def get(self, request: Request, blueprint_id: str, number: int | None = None) -> Response:
        blueprint = get_blueprint(acting_user(request), blueprint_id, number)
        return Response(shown.BlueprintSerializer(blueprint).data)

    @extend_schema(
        summary="Save a new version of a blueprint",
        request=BlueprintEditSerializer,
        responses=shown.SavedBlueprintSerializer,
    )
    def put(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        blueprint = get_blueprint(user, blueprint_id)
        body = validated(BlueprintEditSerializer, request.data)
        definition, warnings = exchange.read(body)
        base = body["expected_version"]
        edited = actions.edit_blueprint(user, blueprint, definition, base_version=base)
        return Response(shown.SavedBlueprintSerializer(edited, context={"warnings": warnings}).data)

    @extend_schema(
        summary="Share a blueprint, or make it private",
        request=BlueprintSharingSerializer,
        responses=shown.BlueprintSerializer,
    )
    def patch(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        blueprint = get_blueprint(user, blueprint_id)
        body = validated(BlueprintSharingSerializer, request.data)
        actions.share_blueprint(user, blueprint, **body)
        return Response(shown.BlueprintSerializer(blueprint).data)

    @extend_schema(summary="Delete a blueprint", responses={204: None})
    def delete(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        actions.delete_blueprint(user, get_blueprint(user, blueprint_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class VersionDetail(BlueprintDetail):
    http_method_names = ["get", "head", "options"]


class VersionList(APIView):
    @extend_schema(
        summary="List a blueprint's versions",
        parameters=PAGE_PARAMETERS,
        responses=shown.BlueprintVersions,
    )
    def get(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        versions, headers = page_of(request, history(user, get_blueprint(user, blueprint_id)))
        return Response(shown.BlueprintVersions({"versions": versions}).data, headers=headers)


class Fork(APIView):
    @extend_schema(summary="Copy a blueprint", responses={201: shown.BlueprintSerializer})
    def post(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        copy = actions.fork_blueprint(user, get_blueprint(user, blueprint_id))
        return Response(shown.BlueprintSerializer(copy).data, status.HTTP_201_CREATED)


class Validate(APIView):
    @extend_schema(
        summary="Check a blueprint without saving it",
        request=BlueprintDocumentSerializer,
        responses=shown.BlueprintVerdict,
    )
    def post(self, request: Request) -> Response:
        body = validated(BlueprintDocumentSerializer, request.data)
        try:
            definition, warnings = exchange.read(body)
        except InvalidBlueprint as invalid:
            return Response(shown.BlueprintVerdict({"valid": False, "errors": invalid.errors}).data)
        verdict = {"valid": True, "warnings": warnings, "loosens": loosenings(definition)}
        return Response(shown.BlueprintVerdict(verdict).data)


class Generate(APIView):
    @extend_schema(
        summary="Have a model draft a blueprint",
        parameters=[idempotency_header()],
        request=BlueprintDescriptionSerializer,
        responses={202: GENERATION_ROUTES.job_serializer},
    )
    def post(self, request: Request) -> Response:
        description = validated(BlueprintDescriptionSerializer, request.data)["description"]
        key = idempotency_key(request)
        job = generation.start_generation(acting_user(request), description, idempotency_key=key)
        return GENERATION_ROUTES.accepted(request, job)


class Projects(ProjectList):
    @extend_schema(
        summary="Create, clone or adopt a project",
        request=ProjectAndBlueprintSerializer,
        responses={201: shown.ProjectFromBlueprint, **errors(503)},
    )
    def post(self, request: Request) -> Response:
        where = validated(NewProjectSerializer, request.data)
        blueprint, accepted = _chosen(request)
        project, kept = instantiation.create_project(
            acting_user(request), blueprint=blueprint, accepted=accepted, **where
        )
        body = shown.ProjectFromBlueprint(project, context={"kept": kept}).data
        return Response(body, status.HTTP_201_CREATED)


class Apply(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Apply a blueprint to a project",
        request=BlueprintChoiceSerializer,
        responses=shown.ProjectFromBlueprint,
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        blueprint, accepted = _chosen(request)
        if blueprint is None:
            raise Refusal("blueprint_required", "Give blueprint_id or blueprint.")
        kept = instantiation.apply_blueprint(self.user, self.project, blueprint, accepted=accepted)
        return Response(shown.ProjectFromBlueprint(self.project, context={"kept": kept}).data)


class SaveAs(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Save a project as a blueprint",
        request=BlueprintNameSerializer,
        responses={201: shown.BlueprintSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        body = validated(BlueprintNameSerializer, request.data)
        blueprint = save_as_blueprint(self.user, self.project, **body)
        return Response(shown.BlueprintSerializer(blueprint).data, status.HTTP_201_CREATED)


def _chosen(request: Request) -> tuple[Blueprint | None, list[str]]:
    body = validated(BlueprintChoiceSerializer, request.data)
    blueprint = None
    if body.get("blueprint") is not None:
        blueprint = Blueprint("", exchange.read(body).definition)
    elif blueprint_id := body.get("blueprint_id"):
        try:
            blueprint = get_blueprint(acting_user(request), blueprint_id)
        except Http404:
            message = "There is no such blueprint. GET /api/blueprints lists those you can use."
            raise Refusal("blueprint_not_found", message) from None
    return blueprint, body["accept_loosening"]
