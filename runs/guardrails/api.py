from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.access import acting_user, get_project
from projects.models import Project, Role
from projects.rest.bodies import StrictSerializer, validated
from projects.rest.fields import Texts
from runs.guardrails import actions
from runs.guardrails.catalog import guardrails_of
from runs.guardrails.models import Guardrail, Stage


class GuardrailSerializer(StrictSerializer):
    id = serializers.CharField(source="slug")
    description = serializers.CharField(max_length=200, required=False, allow_blank=True)
    action = serializers.ChoiceField(Guardrail.Action.choices)
    stages = serializers.ListField(child=serializers.ChoiceField(Stage.choices))
    patterns = Texts()
    exceptions = Texts(required=False)
    tags = Texts(required=False)
    always_on = serializers.BooleanField(required=False)
    is_built_in = serializers.BooleanField(read_only=True)


class GuardrailsSerializer(serializers.Serializer[Any]):
    guardrails = GuardrailSerializer(many=True)


class GuardrailList(APIView):
    @extend_schema(summary="List a project's guardrails", responses=GuardrailsSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        found = guardrails_of(_owned(request, project_id))
        return Response(GuardrailsSerializer({"guardrails": found}).data)

    @extend_schema(
        summary="Add a guardrail", request=GuardrailSerializer, responses={201: GuardrailSerializer}
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        project = _owned(request, project_id)
        fields = validated(GuardrailSerializer, request.data)
        guardrail = actions.add_guardrail(acting_user(request), project, **fields)
        return Response(GuardrailSerializer(guardrail).data, status.HTTP_201_CREATED)


class GuardrailDetail(APIView):
    @extend_schema(
        summary="Change a guardrail", request=GuardrailSerializer, responses=GuardrailSerializer
    )
    def patch(self, request: Request, project_id: UUID, guardrail_id: str) -> Response:
        guardrail = get_object_or_404(_owned(request, project_id).guardrails, slug=guardrail_id)
        body = GuardrailSerializer(data=request.data, partial=True)
        body.is_valid(raise_exception=True)
        actions.change_guardrail(acting_user(request), guardrail, **body.validated_data)
        return Response(GuardrailSerializer(guardrail).data)

    @extend_schema(summary="Remove a guardrail", responses={204: None})
    def delete(self, request: Request, project_id: UUID, guardrail_id: str) -> Response:
        guardrail = get_object_or_404(_owned(request, project_id).guardrails, slug=guardrail_id)
        actions.remove_guardrail(acting_user(request), guardrail)
        return Response(status=status.HTTP_204_NO_CONTENT)


def _owned(request: Request, project_id: UUID) -> Project:
    """Only owners read patterns, which may spell out what they are there to hide."""
    return get_project(acting_user(request), project_id, Role.OWNER)
