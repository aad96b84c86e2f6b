from typing import Any

from rest_framework import serializers

from projects.models import Membership, Project, Role
from projects.web.rest.fields import CaselessChoiceField, TextOrNull, Texts


class RoleField(CaselessChoiceField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__([role.name.lower() for role in Role], **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        return Role[super().to_internal_value(data).upper()]

    def to_representation(self, value: Any) -> str:
        return Role(value).name.lower()


class ProjectSerializer(serializers.ModelSerializer[Project]):
    project_id = serializers.UUIDField(source="pk")
    owner = serializers.CharField(source="created_by", allow_null=True)
    # A project is created and deleted in one transaction, so no other state can be seen.
    state = serializers.ChoiceField(["active"], default="active")
    available = serializers.BooleanField(source="is_available")
    source_blueprint_id = TextOrNull()
    allowed_workflow_ids = Texts(allow_null=True)

    class Meta:
        model = Project
        fields = [
            "project_id",
            "name",
            "origin",
            "source_repository",
            "working_directory",
            "folder",
            "default_branch",
            "owner",
            "state",
            "available",
            "source_blueprint_id",
            "allowed_workflow_ids",
            "created_at",
            "updated_at",
        ]


class NewProjectSerializer(serializers.Serializer[None]):
    name = serializers.CharField(default="", allow_blank=True)
    origin = CaselessChoiceField(["blank", "cloned", "github", "gitea", "local"], default="blank")
    source_repository = serializers.CharField(
        default="", allow_blank=True, allow_null=True, max_length=2000
    )
    working_directory = serializers.CharField(
        default="", allow_blank=True, allow_null=True, max_length=2000
    )
    folder = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        max_length=1000,
        help_text="Where the project is in a clone, such as services/api.",
    )
    token = serializers.CharField(default="", allow_blank=True, allow_null=True, write_only=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, str]:
        return {name: value or "" for name, value in attrs.items()}


class ProjectChangeSerializer(serializers.Serializer[None]):
    name = serializers.CharField(required=False)
    default_branch = serializers.CharField(required=False, max_length=255)


class PushSerializer(serializers.Serializer[None]):
    token = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=4000,
        write_only=True,
        help_text="TOKEN or USER:TOKEN, for this push alone.",
    )


class RoleSerializer(serializers.Serializer[None]):
    role = RoleField()


class MemberSerializer(serializers.Serializer[Membership]):
    username = serializers.CharField(source="user.username", max_length=150)
    role = RoleField()
