from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.models import Role
from projects.people.access import acting_user, require_site_admin
from projects.people.project_view import ProjectView
from projects.repository.forge import actions
from projects.repository.forge.models import MAX_ROUNDS, Connection, Server, connection_of
from projects.web.openapi.errors import errors
from projects.web.rest.bodies import validated
from projects.web.rest.fields import CaselessChoiceField, one_of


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
            *("connected", "forge", "repository", "repository_id", "html_url", "api_base"),
            *("installation_id", "login", "verified_at", "problem", "delivery", "push_unreviewed"),
            "max_rounds",
        ]


class NoConnectionSerializer(serializers.Serializer[None]):
    connected = serializers.ChoiceField([False])


class ConnectSerializer(serializers.Serializer[None]):
    forge = CaselessChoiceField(Connection.Kind.values, required=False)
    repository = serializers.CharField(
        max_length=2000, help_text="owner/name on GitHub, and the web address on Gitea."
    )
    token = serializers.CharField(default="", allow_blank=True, write_only=True)


class DeliverySerializer(serializers.Serializer[None]):
    delivery = CaselessChoiceField(Connection.Delivery.values, required=False)
    push_unreviewed = serializers.BooleanField(required=False)
    max_rounds = serializers.IntegerField(required=False, min_value=0, max_value=MAX_ROUNDS)


class ServerDetail(APIView):
    @extend_schema(summary="Read the site's GitHub server and App", responses=ServerSerializer)
    def get(self, request: Request) -> Response:
        require_site_admin(acting_user(request))
        return Response(ServerSerializer(Server.current()).data)

    @extend_schema(
        summary="Set the site's GitHub server and App",
        request=ServerSerializer,
        responses={200: ServerSerializer, **errors(503)},
    )
    def put(self, request: Request) -> Response:
        server = actions.save_server(
            acting_user(request), **validated(ServerSerializer, request.data)
        )
        return Response(ServerSerializer(server).data)


class ConnectionDetail(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Read a project's connection to GitHub or Gitea",
        responses=one_of(ConnectionSerializer, NoConnectionSerializer),
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        found = connection_of(self.project)
        return Response(ConnectionSerializer(found).data if found else {"connected": False})

    @extend_schema(
        summary="Connect a project to GitHub or Gitea",
        request=ConnectSerializer,
        responses={200: ConnectionSerializer, **errors(503)},
    )
    def put(self, request: Request, project_id: UUID) -> Response:
        body = validated(ConnectSerializer, request.data)
        connection = actions.connect(self.user, self.project, **body)
        return Response(ConnectionSerializer(connection).data)

    @extend_schema(
        summary="Choose how a project delivers",
        request=DeliverySerializer,
        responses={200: ConnectionSerializer, **errors(503)},
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        body = validated(DeliverySerializer, request.data)
        connection = actions.set_delivery(self.user, self.project, **body)
        return Response(ConnectionSerializer(connection).data)

    @extend_schema(summary="Disconnect a project from its forge", responses={204: None})
    def delete(self, request: Request, project_id: UUID) -> Response:
        actions.disconnect(self.user, self.project)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Verify(ProjectView):
    @extend_schema(
        summary="Check the connection again", responses={200: ConnectionSerializer, **errors(503)}
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        connection = actions.verify_connection(self.user, self.project)
        return Response(ConnectionSerializer(connection).data)


class UpdateClone(ProjectView):
    @extend_schema(summary="Bring the clone up to date", responses={204: None, **errors(503)})
    def post(self, request: Request, project_id: UUID) -> Response:
        actions.update_clone(self.user, self.project)
        return Response(status=status.HTTP_204_NO_CONTENT)
