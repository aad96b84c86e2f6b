from uuid import UUID

from django.http import Http404
from drf_spectacular.utils import (
    extend_schema,
)
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.access import acting_user, get_project
from projects.api import ProjectList
from projects.jobs.api import JobRoutes, idempotency_header, idempotency_key
from projects.models import Role
from projects.openapi.errors import errors
from projects.refusals import Refusal
from projects.rest.bodies import validated
from projects.rest.paging import PAGE_PARAMETERS, page_of
from projects.serializers import NewProjectSerializer
from workflows.blueprints import actions, exchange, generation, instantiation, serializers
from workflows.blueprints import representation as shown
from workflows.blueprints.capture import save_as_blueprint
from workflows.blueprints.catalog import Blueprint, get_blueprint, history, list_blueprints
from workflows.blueprints.checking import InvalidBlueprint
from workflows.blueprints.loosening import loosenings

GENERATION_ROUTES = JobRoutes(generation.KIND, "blueprint_generation", shown.GeneratedBlueprint)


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
        request=serializers.BlueprintDocumentSerializer,
        responses={201: shown.SavedBlueprintSerializer},
    )
    def post(self, request: Request) -> Response:
        definition, warnings = exchange.read(
            validated(serializers.BlueprintDocumentSerializer, request.data)
        )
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
        request=serializers.BlueprintEditSerializer,
        responses=shown.SavedBlueprintSerializer,
    )
    def put(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        blueprint = get_blueprint(user, blueprint_id)
        body = validated(serializers.BlueprintEditSerializer, request.data)
        definition, warnings = exchange.read(body)
        base = body["expected_version"]
        edited = actions.edit_blueprint(user, blueprint, definition, base_version=base)
        return Response(shown.SavedBlueprintSerializer(edited, context={"warnings": warnings}).data)

    @extend_schema(
        summary="Share a blueprint, or make it private",
        request=serializers.BlueprintSharingSerializer,
        responses=shown.BlueprintSerializer,
    )
    def patch(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        blueprint = get_blueprint(user, blueprint_id)
        actions.share_blueprint(
            user, blueprint, **validated(serializers.BlueprintSharingSerializer, request.data)
        )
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
        request=serializers.BlueprintDocumentSerializer,
        responses=shown.BlueprintVerdict,
    )
    def post(self, request: Request) -> Response:
        try:
            definition, warnings = exchange.read(
                validated(serializers.BlueprintDocumentSerializer, request.data)
            )
        except InvalidBlueprint as invalid:
            return Response(shown.BlueprintVerdict({"valid": False, "errors": invalid.errors}).data)
        verdict = {"valid": True, "warnings": warnings, "loosens": loosenings(definition)}
        return Response(shown.BlueprintVerdict(verdict).data)


class Generate(APIView):
    @extend_schema(
        summary="Have a model draft a blueprint",
        parameters=[idempotency_header()],
        request=serializers.BlueprintDescriptionSerializer,
        responses={202: GENERATION_ROUTES.job_serializer},
    )
    def post(self, request: Request) -> Response:
        description = validated(serializers.BlueprintDescriptionSerializer, request.data)[
            "description"
        ]
        key = idempotency_key(request)
        job = generation.start_generation(acting_user(request), description, idempotency_key=key)
        return GENERATION_ROUTES.accepted(request, job)


class Projects(ProjectList):
    @extend_schema(
        summary="Create, clone or adopt a project",
        request=serializers.ProjectAndBlueprintSerializer,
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


class Apply(APIView):
    @extend_schema(
        summary="Apply a blueprint to a project",
        request=serializers.BlueprintChoiceSerializer,
        responses=shown.ProjectFromBlueprint,
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.OWNER)
        blueprint, accepted = _chosen(request)
        if blueprint is None:
            raise Refusal("blueprint_required", "Give blueprint_id or blueprint.")
        kept = instantiation.apply_blueprint(user, project, blueprint, accepted=accepted)
        return Response(shown.ProjectFromBlueprint(project, context={"kept": kept}).data)


class SaveAs(APIView):
    @extend_schema(
        summary="Save a project as a blueprint",
        request=serializers.BlueprintNameSerializer,
        responses={201: shown.BlueprintSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.CONTRIBUTOR)
        blueprint = save_as_blueprint(
            user, project, **validated(serializers.BlueprintNameSerializer, request.data)
        )
        return Response(shown.BlueprintSerializer(blueprint).data, status.HTTP_201_CREATED)


def _chosen(request: Request) -> tuple[Blueprint | None, list[str]]:
    body = validated(serializers.BlueprintChoiceSerializer, request.data)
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
