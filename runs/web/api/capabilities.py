"""What a member of the squad can do in a run."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.people.project_view import ProjectView
from projects.squads.access import member_named


class Grant(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()


class Duty(serializers.Serializer[Any]):
    name = serializers.CharField()
    tools = Grant(many=True)


class Capabilities(serializers.Serializer[Any]):
    duties = Duty(many=True)
    permissions = Grant(many=True)


class MemberCapabilities(ProjectView):
    @extend_schema(summary="Read what a member can do", responses=Capabilities)
    def get(self, request: Request, project_id: UUID, name: str) -> Response:
        from runs.agents.capabilities import capabilities_of  # It loads every tool.

        return Response(Capabilities(capabilities_of(member_named(self.project, name))).data)
