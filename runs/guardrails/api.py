from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import StrictSerializer, validated
from projects.web.rest.fields import Texts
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


class GuardrailList(ProjectView):
    """Only owners read patterns, which may spell out what they are there to hide."""

    read_role = write_role = Role.OWNER

    @extend_schema(summary="List a project's guardrails", responses=GuardrailsSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        found = guardrails_of(self.project)
        return Response(GuardrailsSerializer({"guardrails": found}).data)

    @extend_schema(
        summary="Add a guardrail", request=GuardrailSerializer, responses={201: GuardrailSerializer}
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        fields = validated(GuardrailSerializer, request.data)
        guardrail = actions.add_guardrail(self.user, self.project, **fields)
        return Response(GuardrailSerializer(guardrail).data, status.HTTP_201_CREATED)


class GuardrailDetail(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Change a guardrail", request=GuardrailSerializer, responses=GuardrailSerializer
    )
    def patch(self, request: Request, project_id: UUID, guardrail_id: str) -> Response:
        guardrail = get_object_or_404(self.project.guardrails, slug=guardrail_id)
        changes = validated(GuardrailSerializer, request.data, partial=True)
        actions.change_guardrail(self.user, guardrail, **changes)
        return Response(GuardrailSerializer(guardrail).data)

    @extend_schema(summary="Remove a guardrail", responses={204: None})
    def delete(self, request: Request, project_id: UUID, guardrail_id: str) -> Response:
        guardrail = get_object_or_404(self.project.guardrails, slug=guardrail_id)
        actions.remove_guardrail(self.user, guardrail)
        return Response(status=status.HTTP_204_NO_CONTENT)
