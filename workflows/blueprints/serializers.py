from typing import Any

from rest_framework import serializers

from workflows.blueprints import checking


class DocumentSerializer(serializers.Serializer[None]):
    blueprint = serializers.DictField()
    generated_workflow_yaml = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, trim_whitespace=False
    )


class EditSerializer(DocumentSerializer):
    expected_version = serializers.IntegerField()


class SharingSerializer(serializers.Serializer[None]):
    is_shared = serializers.BooleanField()


class DescriptionSerializer(serializers.Serializer[None]):
    description = serializers.CharField()


class NameSerializer(serializers.Serializer[None]):
    name = serializers.CharField(max_length=checking.MAX_NAME_LENGTH)
    description = serializers.CharField(default="", allow_blank=True)


class ChoiceSerializer(DocumentSerializer):
    """A blueprint of the catalog, or one that is sent along."""

    blueprint_id = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    blueprint = serializers.DictField(required=False, allow_null=True)
    accept_loosening = serializers.ListField(
        child=serializers.CharField(), default=list, max_length=20
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("blueprint_id") and attrs.get("blueprint") is not None:
            raise serializers.ValidationError("Give blueprint_id or blueprint, and not both.")
        return attrs
