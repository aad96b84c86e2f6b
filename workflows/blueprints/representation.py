"""What the blueprint routes give."""

from typing import Any

from rest_framework import serializers

from projects.serializers import ProjectSerializer
from projects.settings.models import Gate
from projects.squads.representation import RoleWithCharter
from projects.web.rest.fields import Texts
from workflows.blueprints import exchange
from workflows.blueprints.catalog import Blueprint
from workflows.blueprints.definition import PROFILES


class BlueprintDocument(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    roster = Texts()
    bespoke_roles = RoleWithCharter(many=True)
    workflows = Texts()
    generated_workflow_yaml = serializers.CharField(allow_null=True)
    additional_workflow_yaml = Texts()
    review_policy = serializers.CharField()
    review_gates = serializers.ListField(child=serializers.ChoiceField(Gate.values))
    sandbox_profile = serializers.ChoiceField(list(PROFILES))
    sandbox = serializers.DictField(help_text="Where the sandbox policy differs from the profile.")


class BlueprintSerializer(BlueprintDocument):
    id = serializers.CharField()
    version = serializers.IntegerField(allow_null=True)
    is_built_in = serializers.BooleanField()
    is_shared = serializers.BooleanField()
    owner = serializers.CharField(allow_null=True)

    def to_representation(self, instance: Blueprint) -> dict[str, Any]:
        saved = instance.saved
        return super().to_representation(
            {
                "id": instance.id,
                **exchange.export(instance.definition),
                "version": instance.version,
                "is_built_in": saved is None,
                "is_shared": saved is None or saved.is_shared,
                "owner": saved and saved.owner,
                **self.context,
            }
        )


class SavedBlueprintSerializer(BlueprintSerializer):
    warnings = Texts()


class Blueprints(serializers.Serializer[Any]):
    blueprints = BlueprintSerializer(many=True)


class BlueprintVersion(serializers.Serializer[Any]):
    version = serializers.IntegerField(source="number")
    author = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField()


class BlueprintVersions(serializers.Serializer[Any]):
    versions = BlueprintVersion(many=True)


class BlueprintVerdict(serializers.Serializer[Any]):
    valid = serializers.BooleanField()
    errors = Texts(default=list)  # type: ignore[assignment]
    warnings = Texts(default=list)
    loosens = serializers.DictField(
        child=serializers.CharField(), default=dict, help_text="Its keys go in accept_loosening."
    )


class GeneratedBlueprint(serializers.Serializer[Any]):
    blueprint = BlueprintDocument()
    was_corrected = serializers.BooleanField()


class ProjectFromBlueprint(ProjectSerializer):
    kept_workflow_files = serializers.SerializerMethodField()

    class Meta(ProjectSerializer.Meta):
        fields = [*ProjectSerializer.Meta.fields, "kept_workflow_files"]

    def get_kept_workflow_files(self, project: object) -> list[str]:
        return list(self.context["kept"])
