from typing import Any
from uuid import UUID

from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.access import acting_user, get_project, require_site_admin
from projects.github import actions
from projects.github.models import Connection, Server, connection_of
from projects.models import Role
from projects.serializers import CaselessChoiceField


class ServerSerializer(serializers.Serializer[Server]):
    api_base = serializers.CharField(default="", allow_blank=True, max_length=500)
    app_id = serializers.CharField(default="", allow_blank=True, max_length=100)
    app_slug = serializers.CharField(read_only=True)
    private_key = serializers.CharField(
        default="", allow_blank=True, max_length=20_000, write_only=True
    )


class ConnectionSerializer(serializers.ModelSerializer[Connection]):
    connected = serializers.BooleanField(default=True)

    class Meta:
        model = Connection
        fields = [
            *("connected", "repository", "repository_id", "html_url", "api_base"),
            *("installation_id", "login", "verified_at", "problem", "delivery", "push_unreviewed"),
        ]


class ConnectSerializer(serializers.Serializer[None]):
    repository = serializers.CharField(max_length=2000)
    token = serializers.CharField(default="", allow_blank=True, write_only=True)


class DeliverySerializer(serializers.Serializer[None]):
    delivery = CaselessChoiceField(Connection.Delivery.values, required=False)
    push_unreviewed = serializers.BooleanField(required=False)


class ServerDetail(APIView):
    def get(self, request: Request) -> Response:
        require_site_admin(acting_user(request))
        return Response(ServerSerializer(Server.current()).data)

    def put(self, request: Request) -> Response:
        server = actions.save_server(acting_user(request), **_body(request, ServerSerializer))
        return Response(ServerSerializer(server).data)


class ConnectionDetail(APIView):
    def get(self, request: Request, project_id: UUID) -> Response:
        found = connection_of(get_project(acting_user(request), project_id))
        return Response(ConnectionSerializer(found).data if found else {"connected": False})

    def put(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.OWNER)
        connection = actions.connect(user, project, **_body(request, ConnectSerializer))
        return Response(ConnectionSerializer(connection).data)

    def patch(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.OWNER)
        connection = actions.set_delivery(user, project, **_body(request, DeliverySerializer))
        return Response(ConnectionSerializer(connection).data)

    def delete(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        actions.disconnect(user, get_project(user, project_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Verify(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        connection = actions.verify_connection(user, get_project(user, project_id))
        return Response(ConnectionSerializer(connection).data)


class UpdateClone(APIView):
    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        actions.update_clone(user, get_project(user, project_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


def _body(request: Request, kind: type[serializers.Serializer[Any]]) -> dict[str, Any]:
    body = kind(data=request.data)
    body.is_valid(raise_exception=True)
    return dict(body.validated_data)
