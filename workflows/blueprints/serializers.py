from typing import Any

from rest_framework import serializers

from projects.rest.fields import Texts
from projects.serializers import NewProjectSerializer
from workflows.blueprints import checking

DOCUMENT = "As BlueprintDocument, in any spelling of its keys. It needs name and roster."


class BlueprintDocumentSerializer(serializers.Serializer[None]):
    blueprint = serializers.DictField(help_text=DOCUMENT)
    generated_workflow_yaml = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, trim_whitespace=False
    )


class BlueprintEditSerializer(BlueprintDocumentSerializer):
    expected_version = serializers.IntegerField()


class BlueprintSharingSerializer(serializers.Serializer[None]):
    is_shared = serializers.BooleanField()


class BlueprintDescriptionSerializer(serializers.Serializer[None]):
    description = serializers.CharField()


class BlueprintNameSerializer(serializers.Serializer[None]):
    name = serializers.CharField(max_length=checking.MAX_NAME_LENGTH)
    description = serializers.CharField(default="", allow_blank=True)


class BlueprintChoiceSerializer(BlueprintDocumentSerializer):
    """A blueprint of the catalog, or one that is sent along."""

    blueprint_id = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    blueprint = serializers.DictField(required=False, allow_null=True, help_text=DOCUMENT)
    accept_loosening = Texts(default=list, max_length=20)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("blueprint_id") and attrs.get("blueprint") is not None:
            raise serializers.ValidationError("Give blueprint_id or blueprint, and not both.")
        return attrs


class ProjectAndBlueprintSerializer(NewProjectSerializer, BlueprintChoiceSerializer):
    """A new project, and optionally the blueprint to make it from."""
