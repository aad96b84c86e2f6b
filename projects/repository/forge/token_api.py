from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.repository.forge import tokens
from projects.repository.forge.models import NamedToken
from projects.web.rest.bodies import validated


class NamedTokenSerializer(serializers.ModelSerializer[NamedToken]):
    class Meta:
        model = NamedToken
        fields = ["name", "login", "updated_at"]


class StoreTokenSerializer(serializers.Serializer[None]):
    token = serializers.CharField(write_only=True, max_length=4000)


class CredentialList(ProjectView):
    @extend_schema(operation_id="list_credentials", responses=NamedTokenSerializer(many=True))
    def get(self, request: Request, project_id: UUID) -> Response:
        """The names that a workflow's `credential` can give. Tokens are never returned."""
        return Response(NamedTokenSerializer(self.project.named_tokens.all(), many=True).data)


class CredentialDetail(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        operation_id="save_credential", request=StoreTokenSerializer, responses=NamedTokenSerializer
    )
    def put(self, request: Request, project_id: UUID, name: str) -> Response:
        """Try a token on the connected repository, and store it under this name."""
        body = validated(StoreTokenSerializer, request.data)
        saved = tokens.save_token(self.user, self.project, name=name, **body)
        return Response(NamedTokenSerializer(saved).data)

    @extend_schema(operation_id="delete_credential", responses={204: None})
    def delete(self, request: Request, project_id: UUID, name: str) -> Response:
        """Forget a token."""
        token = get_object_or_404(self.project.named_tokens, name=name.lower())
        tokens.delete_token(self.user, token)
        return Response(status=status.HTTP_204_NO_CONTENT)
