from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.access import acting_user, get_project
from projects.github import tokens
from projects.github.models import NamedToken
from projects.models import Role
from projects.rest.bodies import validated


class NamedTokenSerializer(serializers.ModelSerializer[NamedToken]):
    class Meta:
        model = NamedToken
        fields = ["name", "login", "updated_at"]


class StoreTokenSerializer(serializers.Serializer[None]):
    token = serializers.CharField(write_only=True, max_length=4000)


class CredentialList(APIView):
    @extend_schema(operation_id="list_credentials", responses=NamedTokenSerializer(many=True))
    def get(self, request: Request, project_id: UUID) -> Response:
        """The names that a workflow's `credential` can give. Tokens are never returned."""
        project = get_project(acting_user(request), project_id)
        return Response(NamedTokenSerializer(project.named_tokens.all(), many=True).data)


class CredentialDetail(APIView):
    @extend_schema(
        operation_id="save_credential", request=StoreTokenSerializer, responses=NamedTokenSerializer
    )
    def put(self, request: Request, project_id: UUID, name: str) -> Response:
        """Try a token on the connected repository, and store it under this name."""
        user = acting_user(request)
        project = get_project(user, project_id, Role.OWNER)
        body = validated(StoreTokenSerializer, request.data)
        saved = tokens.save_token(user, project, name=name, **body)
        return Response(NamedTokenSerializer(saved).data)

    @extend_schema(operation_id="delete_credential", responses={204: None})
    def delete(self, request: Request, project_id: UUID, name: str) -> Response:
        """Forget a token."""
        user = acting_user(request)
        stored = get_project(user, project_id, Role.OWNER).named_tokens
        tokens.delete_token(user, get_object_or_404(stored, name=name.lower()))
        return Response(status=status.HTTP_204_NO_CONTENT)
