from typing import Any
from uuid import UUID

from django.http import Http404
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.access import acting_user, get_project
from projects.api import ProjectList
from projects.jobs.api import JobRoutes, idempotency_key
from projects.models import Role
from projects.refusals import Refusal
from projects.rest import validated
from projects.serializers import NewProjectSerializer, ProjectSerializer
from workflows.blueprints import actions, exchange, generation, instantiation, serializers
from workflows.blueprints.capture import save_as_blueprint
from workflows.blueprints.catalog import Blueprint, get_blueprint, history, list_blueprints
from workflows.blueprints.checking import InvalidBlueprint
from workflows.blueprints.loosening import loosenings

GENERATION_ROUTES = JobRoutes(generation.KIND, "blueprint_generation")


class BlueprintList(APIView):
    def get(self, request: Request) -> Response:
        return Response(
            {"blueprints": [_describe(b) for b in list_blueprints(acting_user(request))]}
        )

    def post(self, request: Request) -> Response:
        definition, warnings = exchange.read(
            validated(serializers.DocumentSerializer, request.data)
        )
        blueprint = actions.create_blueprint(acting_user(request), definition)
        return Response({**_describe(blueprint), "warnings": warnings}, status.HTTP_201_CREATED)


class BlueprintDetail(APIView):
    def get(self, request: Request, blueprint_id: str, number: int | None = None) -> Response:
        return Response(_describe(get_blueprint(acting_user(request), blueprint_id, number)))

    def put(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        blueprint = get_blueprint(user, blueprint_id)
        body = validated(serializers.EditSerializer, request.data)
        definition, warnings = exchange.read(body)
        base = body["expected_version"]
        edited = actions.edit_blueprint(user, blueprint, definition, base_version=base)
        return Response({**_describe(edited), "warnings": warnings})

    def patch(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        blueprint = get_blueprint(user, blueprint_id)
        actions.share_blueprint(
            user, blueprint, **validated(serializers.SharingSerializer, request.data)
        )
        return Response(_describe(blueprint))

    def delete(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        actions.delete_blueprint(user, get_blueprint(user, blueprint_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class VersionDetail(BlueprintDetail):
    http_method_names = ["get", "head", "options"]


class VersionList(APIView):
    def get(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        versions = [
            {
                "version": each.number,
                "author": each.author and each.author.username,
                "created_at": each.created_at,
            }
            for each in history(user, get_blueprint(user, blueprint_id))
        ]
        return Response({"versions": versions})


class Fork(APIView):
    def post(self, request: Request, blueprint_id: str) -> Response:
        user = acting_user(request)
        copy = actions.fork_blueprint(user, get_blueprint(user, blueprint_id))
        return Response(_describe(copy), status.HTTP_201_CREATED)


class Validate(APIView):
    def post(self, request: Request) -> Response:
        try:
            definition, warnings = exchange.read(
                validated(serializers.DocumentSerializer, request.data)
            )
        except InvalidBlueprint as invalid:
            return Response(
                {"valid": False, "errors": invalid.errors, "warnings": [], "loosens": {}}
            )
        loosens = loosenings(definition)
        return Response({"valid": True, "errors": [], "warnings": warnings, "loosens": loosens})


class Generate(APIView):
    def post(self, request: Request) -> Response:
        description = validated(serializers.DescriptionSerializer, request.data)["description"]
        key = idempotency_key(request)
        job = generation.start_generation(acting_user(request), description, idempotency_key=key)
        return GENERATION_ROUTES.accepted(request, job)


class Projects(ProjectList):
    def post(self, request: Request) -> Response:
        where = validated(NewProjectSerializer, request.data)
        blueprint, accepted = _chosen(request)
        project, kept = instantiation.create_project(
            acting_user(request), blueprint=blueprint, accepted=accepted, **where
        )
        body = {**ProjectSerializer(project).data, "kept_workflow_files": kept}
        return Response(body, status.HTTP_201_CREATED)


class Apply(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.OWNER)
        blueprint, accepted = _chosen(request)
        if blueprint is None:
            raise Refusal("blueprint_required", "Give blueprint_id or blueprint.")
        kept = instantiation.apply_blueprint(user, project, blueprint, accepted=accepted)
        return Response({**ProjectSerializer(project).data, "kept_workflow_files": kept})


class SaveAs(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.CONTRIBUTOR)
        blueprint = save_as_blueprint(
            user, project, **validated(serializers.NameSerializer, request.data)
        )
        return Response(_describe(blueprint), status.HTTP_201_CREATED)


def _chosen(request: Request) -> tuple[Blueprint | None, list[str]]:
    body = validated(serializers.ChoiceSerializer, request.data)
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


def _describe(blueprint: Blueprint) -> dict[str, Any]:
    saved = blueprint.saved
    return {
        "id": blueprint.id,
        **exchange.export(blueprint.definition),
        "version": blueprint.version,
        "is_built_in": saved is None,
        "is_shared": saved is None or saved.is_shared,
        "owner": saved.owner.username if saved and saved.owner else None,
    }
