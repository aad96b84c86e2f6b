from dataclasses import asdict, replace
from typing import Any

from rest_framework import serializers

from projects.mirror import writing
from projects.models import Project
from projects.squads import casting, importing, team_files
from projects.squads.definitions import RoleDefinition
from projects.squads.models import MAX_MEMBERS, Member, Proposal, Squad, Tier
from projects.squads.seating import Seat
from projects.squads.tiers import model_for


def _text(**options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, **options)


class Input(serializers.Serializer[Any]):
    """Clients send null for what they leave out."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)


class RoleField(serializers.Field[RoleDefinition, Any, Any, Any]):
    """A catalog role's id, or a whole definition."""

    class Definition(Input):
        id = serializers.CharField()
        title = _text()
        summary = _text()
        charter = _text(trim_whitespace=False)
        tier = _text()

    def to_internal_value(self, data: Any) -> RoleDefinition:
        given = self.Definition().run_validation({"id": data} if isinstance(data, str) else data)
        return RoleDefinition.described(**given)


class NewMember(Input):
    role_id = serializers.CharField()
    role_title = _text()
    charter = _text(trim_whitespace=False)
    tier = _text()
    name = _text()
    model_id = _text()


class MemberChanges(Input):
    new_role_id = serializers.CharField(required=False)
    tier = serializers.CharField(required=False)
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


class CastingRequest(Input):
    mode = serializers.CharField()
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


class Confirmation(Input):
    intent = serializers.CharField()
    revision = serializers.IntegerField(required=False)


def describe_member(member: Member) -> dict[str, Any]:
    model = model_for(member.project, member)
    return {
        "name": member.name,
        "role_id": member.role_id,
        "role_title": member.role_title,
        "charter_path": member.charter_path,
        "status": member.status,
        "tier": member.tier,
        "model_id": member.model or None,
        "default_model": model.name or None,
        "is_built_in": member.is_built_in,
    }


def describe_team(project: Project) -> dict[str, Any]:
    return {
        "project_name": project.name,
        "universe": Squad.of(project).universe,
        "members": [describe_member(member) for member in project.members.all()],
        "roster_on_offer": importing.is_on_offer(project),
    }


def describe_history(member: Member) -> dict[str, Any]:
    changes = member.changes.values("description", "previous_charter", "created_at")
    lines = [f"- {change['created_at']:%Y-%m-%d}: {change['description']}\n" for change in changes]
    return {"member_name": member.name, "content": "".join(lines), "changes": list(changes)}


def describe_models(project: Project) -> dict[str, Any]:
    mapped = Squad.of(project).tier_models
    return {"pin": project.model, "tiers": {tier: mapped.get(tier, "") for tier in Tier.values}}


def describe_mirror(project: Project) -> dict[str, Any]:
    files = project.mirrored_files.filter(collection=team_files.COLLECTION)
    return {"enabled": writing.is_on(project), "files": list(files.values("path", "problem"))}


def describe_proposal(proposal: Proposal) -> dict[str, Any]:
    return {
        "proposal_id": proposal.pk,
        "mode": proposal.mode,
        "status": proposal.status,
        "revision": proposal.revision,
        "universe": proposal.universe,
        "rationale": proposal.rationale,
        "warnings": proposal.warnings,
        "members": [
            {
                "proposed_name": seat.name,
                "role": {key: text for key, text in asdict(seat.role).items() if key != "charter"},
                "charter_markdown": seat.role.charter,
            }
            for seat in casting.seats_of(proposal)
        ],
    }
