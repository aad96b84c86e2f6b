from difflib import unified_diff
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated
from projects.web.rest.paging import PAGE_PARAMETERS, page_of
from workflows.models import SkillProposal
from workflows.skills import proposals


class SkillProposalSerializer(serializers.ModelSerializer[SkillProposal]):
    resolved_by = serializers.CharField(allow_null=True)

    class Meta:
        model = SkillProposal
        fields = [
            *("id", "skill_id", "is_new", "reason", "author", "run_id", "created_at"),
            *("status", "was_edited", "resolved_by", "resolved_at"),
        ]


class SkillProposalDetailSerializer(SkillProposalSerializer):
    diff = serializers.SerializerMethodField()
    widens_tools = serializers.SerializerMethodField(help_text="A sentence for each way it does.")
    is_outdated = serializers.SerializerMethodField(help_text="The skill has changed since.")

    class Meta(SkillProposalSerializer.Meta):
        fields = [
            *SkillProposalSerializer.Meta.fields,
            "text",
            "diff",
            "widens_tools",
            "is_outdated",
        ]

    def get_diff(self, proposal: SkillProposal) -> str:
        old, new = proposal.base_text.splitlines(), proposal.text.splitlines()
        return "\n".join(unified_diff(old, new, "a/SKILL.md", "b/SKILL.md", lineterm=""))

    def get_widens_tools(self, proposal: SkillProposal) -> list[str]:
        return proposals.widenings(proposal, proposal.text)

    def get_is_outdated(self, proposal: SkillProposal) -> bool:
        return proposal.is_pending and proposals.is_outdated(proposal)


class AcceptSkillProposalSerializer(serializers.Serializer[None]):
    text = serializers.CharField(
        default=None, allow_null=True, trim_whitespace=False, help_text="To accept it with edits."
    )
    allow_tools = serializers.BooleanField(default=False, help_text="Needed if it widens tools.")


class ProposalList(ProjectView):
    @extend_schema(
        operation_id="list_skill_proposals",
        parameters=PAGE_PARAMETERS,
        responses=SkillProposalSerializer(many=True),
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        """The skills and changes that agents have proposed, and that wait for a person."""
        waiting = self.project.skill_proposals.filter(status=SkillProposal.Status.PENDING)
        rows, headers = page_of(request, waiting.defer("text", "base_text"))
        return Response(SkillProposalSerializer(rows, many=True).data, headers=headers)


class ProposalView(ProjectView):
    write_role = Role.CONTRIBUTOR

    def find(self, skill_proposal_id: int) -> SkillProposal:
        return get_object_or_404(self.project.skill_proposals, pk=skill_proposal_id)


class ProposalDetail(ProposalView):
    @extend_schema(operation_id="get_skill_proposal", responses=SkillProposalDetailSerializer)
    def get(self, request: Request, project_id: UUID, skill_proposal_id: int) -> Response:
        """A proposal with its text, its diff and what it does to the allowed tools."""
        return Response(SkillProposalDetailSerializer(self.find(skill_proposal_id)).data)


class Accept(ProposalView):
    @extend_schema(
        operation_id="accept_skill_proposal",
        request=AcceptSkillProposalSerializer,
        responses=SkillProposalSerializer,
    )
    def post(self, request: Request, project_id: UUID, skill_proposal_id: int) -> Response:
        """Save a proposed skill, as it is or with edits."""
        proposal = self.find(skill_proposal_id)
        body = validated(AcceptSkillProposalSerializer, request.data)
        proposals.accept_proposal(self.user, proposal, **body)
        return Response(SkillProposalSerializer(proposal).data)


class Reject(ProposalView):
    @extend_schema(
        operation_id="reject_skill_proposal", request=None, responses=SkillProposalSerializer
    )
    def post(self, request: Request, project_id: UUID, skill_proposal_id: int) -> Response:
        """Reject a proposed skill."""
        proposal = self.find(skill_proposal_id)
        proposals.reject_proposal(self.user, proposal)
        return Response(SkillProposalSerializer(proposal).data)
