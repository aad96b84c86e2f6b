"""What the team's routes take. What they give is in ``representation``."""

from dataclasses import replace
from typing import Any

from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from rest_framework import serializers

from projects.squads import casting
from projects.squads.definitions import RoleDefinition
from projects.squads.models import MAX_MEMBERS, Tier
from projects.squads.seating import Seat

TIERS = ", ".join(Tier.values)


def _text(**options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, **options)


class Input(serializers.Serializer[Any]):
    """Clients send null for what they leave out."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)


class RoleDescription(Input):
    id = serializers.CharField()
    title = _text()
    summary = _text()
    charter = _text(trim_whitespace=False)
    tier = _text(help_text=TIERS)


class RoleField(serializers.Field[RoleDefinition, Any, Any, Any]):
    """A catalog role's id, or a whole definition."""

    def to_internal_value(self, data: Any) -> RoleDefinition:
        given = RoleDescription().run_validation({"id": data} if isinstance(data, str) else data)
        return RoleDefinition.described(**given)


class RoleFieldSchema(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = RoleField

    def map_serializer_field(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        description = auto_schema.resolve_serializer(RoleDescription, direction).ref
        return {"oneOf": [{"type": "string"}, description]}


class NewMember(Input):
    role_id = serializers.CharField()
    role_title = _text()
    charter = _text(trim_whitespace=False)
    tier = _text(help_text=TIERS)
    name = _text()
    model_id = _text()


class MemberChanges(Input):
    new_role_id = serializers.CharField(required=False)
    tier = serializers.CharField(required=False, help_text=TIERS)
    model_id = _text()
    lead = serializers.BooleanField(default=False)


class CharterEdit(Input):
    content = serializers.CharField(trim_whitespace=False)
    revision = _text()


class ModelChanges(Input):
    pin = _text()
    tiers = serializers.DictField(child=_text(), required=False)


class MirrorChange(Input):
    enabled = serializers.BooleanField()


class Casting(Input):
    mode = serializers.CharField(help_text="scenario, free_text, analysis, manual or import")
    template_id = _text()
    goal = _text()
    universe = _text()
    team_size = serializers.IntegerField(required=False)
    role_ids = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=MAX_MEMBERS
    )


class ProposedMember(Input):
    proposed_name = _text()
    role = RoleField()
    charter_markdown = _text(trim_whitespace=False)

    def validate(self, attrs: dict[str, Any]) -> Seat:
        role = attrs["role"]
        charter = attrs.get("charter_markdown") or role.charter
        return Seat(replace(role, charter=charter), attrs.get("proposed_name", ""))


class Amendment(Input):
    members = serializers.ListField(
        child=ProposedMember(), source="seats", required=False, max_length=MAX_MEMBERS
    )
    universe = _text()
    revision = serializers.IntegerField(required=False)


class CastingConfirmation(Input):
    intent = serializers.CharField(help_text=" or ".join(casting.INTENTS))
    revision = serializers.IntegerField(required=False)
