"""What the team's routes give."""

from operator import attrgetter
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from projects.models import Project
from projects.repository.mirror import writing
from projects.squads import casting
from projects.squads.files import importing, team_files
from projects.squads.models import Member, Proposal, Squad, Tier
from projects.squads.tiers import model_for
from projects.web.rest.fields import TextOrNull, Texts

MAX_HISTORY_RUNS = 100


class TeamMember(serializers.ModelSerializer[Member]):
    charter_path = serializers.CharField()
    model_id = TextOrNull(source="model", help_text="The member's own choice, if any.")
    default_model = serializers.SerializerMethodField(help_text="The one that it would use now.")

    class Meta:
        model = Member
        fields = [
            *("name", "role_id", "role_title", "charter_path", "status", "tier"),
            *("model_id", "default_model", "is_built_in"),
        ]

    def get_default_model(self, member: Member) -> str | None:
        return model_for(member.project, member).name or None


class Team(serializers.Serializer[Project]):
    project_name = serializers.CharField(source="name")
    universe = serializers.SerializerMethodField()
    members = TeamMember(many=True)
    roster_on_offer = serializers.SerializerMethodField()

    def get_universe(self, project: Project) -> str:
        return Squad.of(project).universe

    def get_roster_on_offer(self, project: Project) -> bool:
        return importing.is_on_offer(project)


class Charter(serializers.Serializer[Member]):
    member_name = serializers.CharField(source="name")
    content = serializers.CharField(source="charter")
    revision = serializers.CharField(source="charter_revision")


class MemberChange(serializers.Serializer[Any]):
    description = serializers.CharField()
    previous_charter = serializers.CharField()
    created_at = serializers.DateTimeField()


class MemberRun(serializers.Serializer[Any]):
    run_id = serializers.UUIDField()
    title = serializers.CharField()
    status = serializers.CharField()
    created_at = serializers.DateTimeField()


class MemberHistory(serializers.Serializer[Any]):
    member_name = serializers.CharField()
    content = serializers.SerializerMethodField(help_text="Both lists as one, in Markdown.")
    changes = MemberChange(many=True)
    runs = MemberRun(many=True, help_text=f"The latest {MAX_HISTORY_RUNS} in which they worked.")

    def get_content(self, history: dict[str, Any]) -> str:
        entries = sorted(
            [*history["changes"], *history["runs"]], key=attrgetter("created_at"), reverse=True
        )
        return "".join(f"- {each.created_at:%Y-%m-%d}: {each.description}\n" for each in entries)


class TeamModels(serializers.Serializer[Project]):
    pin = serializers.CharField(source="model")
    tiers = serializers.SerializerMethodField()

    def get_tiers(self, project: Project) -> dict[str, str]:
        mapped = Squad.of(project).tier_models
        return {tier: mapped.get(tier, "") for tier in Tier.values}


class MirroredFile(serializers.Serializer[Any]):
    path = serializers.CharField()
    problem = serializers.CharField()


class Mirror(serializers.Serializer[Project]):
    enabled = serializers.SerializerMethodField()
    files = serializers.SerializerMethodField()

    def get_enabled(self, project: Project) -> bool:
        return writing.is_on(project)

    @extend_schema_field(MirroredFile(many=True))
    def get_files(self, project: Project) -> Any:
        files = project.mirrored_files.filter(collection=team_files.COLLECTION)
        return MirroredFile(files, many=True).data


class RoleSummary(serializers.Serializer[Any]):
    id = serializers.CharField()
    title = serializers.CharField()
    summary = serializers.CharField()
    tier = serializers.ChoiceField(Tier.choices)


class RoleWithCharter(RoleSummary):
    charter = serializers.CharField()


class CatalogRole(RoleWithCharter):
    capabilities = Texts()
    responsibilities = Texts()
    boundaries = Texts()


class ProposedSeat(serializers.Serializer[Any]):
    proposed_name = serializers.CharField(source="name")
    role = RoleSummary()
    charter_markdown = serializers.CharField(source="role.charter")


class CastingProposal(serializers.ModelSerializer[Proposal]):
    proposal_id = serializers.UUIDField(source="pk")
    warnings = Texts()
    members = serializers.SerializerMethodField()

    class Meta:
        model = Proposal
        fields = [
            *("proposal_id", "mode", "status", "revision", "universe"),
            *("rationale", "warnings", "members"),
        ]

    @extend_schema_field(ProposedSeat(many=True))
    def get_members(self, proposal: Proposal) -> Any:
        return ProposedSeat(casting.seats_of(proposal), many=True).data


class ProposalId(serializers.Serializer[Any]):
    proposal_id = serializers.UUIDField()


class Scenario(serializers.Serializer[Any]):
    id = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    role_ids = Texts()


class Universe(serializers.Serializer[Any]):
    id = serializers.CharField()
    title = serializers.CharField()
    names = Texts()


class Universes(serializers.Serializer[Any]):
    universes = Universe(many=True)
    current = serializers.CharField()
