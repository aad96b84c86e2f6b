from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.models import Role
from projects.people.access import acting_user
from projects.people.project_view import ProjectView
from projects.serializers import ProjectSerializer
from projects.web.rest.bodies import validated
from runs.ops.health.findings import Finding, Level, worst
from runs.ops.health.project import examine_project
from runs.ops.health.relinking import relink
from runs.ops.health.site import examine_site


class HealthFindingSerializer(serializers.Serializer[Finding]):
    subject = serializers.CharField()
    level = serializers.ChoiceField(Level.values)
    summary = serializers.CharField()
    remedy = serializers.CharField(allow_blank=True)


class HealthSerializer(serializers.Serializer[Any]):
    level = serializers.ChoiceField(Level.values, help_text="The worst among the findings.")
    findings = HealthFindingSerializer(many=True)


class RelinkSerializer(serializers.Serializer[None]):
    working_directory = serializers.CharField(max_length=2000)


class SiteHealth(APIView):
    @extend_schema(summary="Check the installation, as a site admin", responses=HealthSerializer)
    def get(self, request: Request) -> Response:
        return _answer(examine_site(acting_user(request)))


class ProjectHealth(ProjectView):
    @extend_schema(summary="Check what would stop a project's runs", responses=HealthSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return _answer(examine_project(self.user, self.project))


class Relink(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Give the new place of a repository that has moved",
        request=RelinkSerializer,
        responses=ProjectSerializer,
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        relink(self.user, self.project, **validated(RelinkSerializer, request.data))
        return Response(ProjectSerializer(self.project).data)


def _answer(findings: list[Finding]) -> Response:
    return Response(HealthSerializer({"level": worst(findings), "findings": findings}).data)
