from typing import Any
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Project, Role
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated
from projects.web.rest.fields import Texts
from workflows.api.serializers import ProblemSerializer
from workflows.skills import actions
from workflows.skills.document import Skill
from workflows.skills.library import list_skills, supporting_files
from workflows.skills.views import get_skill


class SkillSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    description = serializers.CharField(allow_blank=True)
    tags = Texts()
    allowed_tools = Texts(allow_null=True)
    digest = serializers.CharField(allow_blank=True)
    valid = serializers.BooleanField(source="is_valid")
    problems = ProblemSerializer(many=True)


class SkillDetailSerializer(SkillSerializer):
    text = serializers.CharField(allow_blank=True)
    files = serializers.SerializerMethodField()

    def get_files(self, skill: Skill) -> list[str]:
        return supporting_files(self.context["project"], skill.id) if skill.is_valid else []


class SkillTextSerializer(serializers.Serializer[None]):
    text = serializers.CharField(trim_whitespace=False, help_text="The whole SKILL.md.")
    expected_digest = serializers.CharField(default=None, allow_blank=True, allow_null=True)


class SkillList(ProjectView):
    @extend_schema(operation_id="list_skills", responses=SkillSerializer(many=True))
    def get(self, request: Request, project_id: UUID) -> Response:
        """The project's skills, valid or not."""
        return Response(SkillSerializer(list_skills(self.project), many=True).data)


class SkillDetail(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(operation_id="get_skill", responses=SkillDetailSerializer)
    def get(self, request: Request, project_id: UUID, skill_id: str) -> Response:
        """A skill with its text, and the names of its other files."""
        return _detail(self.project, skill_id)

    @extend_schema(
        operation_id="save_skill", request=SkillTextSerializer, responses=SkillDetailSerializer
    )
    def put(self, request: Request, project_id: UUID, skill_id: str) -> Response:
        """Create a skill, or replace its SKILL.md."""
        body = validated(SkillTextSerializer, request.data)
        actions.save_skill(self.user, self.project, skill_id, **body)
        return _detail(self.project, skill_id)

    @extend_schema(
        operation_id="delete_skill",
        parameters=[OpenApiParameter("expected_digest")],
        responses={204: None},
    )
    def delete(self, request: Request, project_id: UUID, skill_id: str) -> Response:
        """Delete a skill that has no other files."""
        skill = get_skill(self.project, skill_id)
        digest = request.query_params.get("expected_digest")
        actions.delete_skill(self.user, self.project, skill.id, expected_digest=digest)
        return Response(status=status.HTTP_204_NO_CONTENT)


def _detail(project: Project, skill_id: str) -> Response:
    skill = get_skill(project, skill_id)
    return Response(SkillDetailSerializer(skill, context={"project": project}).data)
