from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import status
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects import actions
from projects.models import Membership, Project, Role
from projects.people import members
from projects.people.access import acting_user
from projects.people.project_view import ProjectView
from projects.refusals import Refusal
from projects.serializers import (
    MemberSerializer,
    ProjectChangeSerializer,
    ProjectSerializer,
    PushSerializer,
    RoleSerializer,
)
from projects.web.openapi.errors import errors
from projects.web.rest.bodies import validated


@extend_schema_view(get=extend_schema(summary="List projects"))
class ProjectList(ListAPIView[Project]):
    """``workflows.blueprints`` adds POST and routes it: a new project may take a blueprint."""

    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return Project.objects.accessible_to(acting_user(self.request)).select_related("created_by")


class ProjectDetail(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read a project", responses=ProjectSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(ProjectSerializer(self.project).data)

    @extend_schema(
        summary="Rename a project, or change its branch",
        request=ProjectChangeSerializer,
        responses=ProjectSerializer,
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        body = validated(ProjectChangeSerializer, request.data)
        actions.update_project(self.user, self.project, **body)
        return Response(ProjectSerializer(self.project).data)

    @extend_schema(
        summary="Delete a project, and keep its repository",
        parameters=[OpenApiParameter("confirm", enum=["true"], required=True)],
        responses={204: None},
    )
    def delete(self, request: Request, project_id: UUID) -> Response:
        if request.query_params.get("confirm", "").lower() != "true":
            raise Refusal("confirmation_required", "Add ?confirm=true to delete the project.")
        actions.delete_project(self.user, self.project)
        return Response(status=status.HTTP_204_NO_CONTENT)


class FirstCommit(ProjectView):
    @extend_schema(summary="Give an empty repository its first commit", responses={204: None})
    def post(self, request: Request, project_id: UUID) -> Response:
        actions.create_first_commit(self.user, self.project)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Push(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Push a cloned project's branch",
        request=PushSerializer,
        responses={204: None, **errors(503)},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        actions.push(self.user, self.project, **validated(PushSerializer, request.data))
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema_view(get=extend_schema(summary="List a project's people"))
class MemberList(ProjectView, ListAPIView[Membership]):
    write_role = Role.OWNER
    serializer_class = MemberSerializer

    def get_queryset(self) -> QuerySet[Membership]:
        return self.project.memberships.select_related("user").order_by("-role", "user__username")

    @extend_schema(
        summary="Add a person", request=MemberSerializer, responses={201: MemberSerializer}
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        body = validated(MemberSerializer, request.data)
        username, role = body["user"]["username"], body["role"]
        membership = members.add_member(self.user, self.project, username, role)
        return Response(MemberSerializer(membership).data, status.HTTP_201_CREATED)


class MemberDetail(ProjectView):
    @extend_schema(
        summary="Change a person's role", request=RoleSerializer, responses=MemberSerializer
    )
    def patch(self, request: Request, project_id: UUID, username: str) -> Response:
        membership = self._find(username)
        body = validated(RoleSerializer, request.data)
        members.change_role(self.user, membership, body["role"])
        return Response(MemberSerializer(membership).data)

    @extend_schema(summary="Remove a person, or leave", responses={204: None})
    def delete(self, request: Request, project_id: UUID, username: str) -> Response:
        members.remove_member(self.user, self._find(username))
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _find(self, username: str) -> Membership:
        return get_object_or_404(self.project.memberships, user__username__iexact=username)
