"""The team over REST: members, charters, models, the mirror, casting and the catalog."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.jobs.api import JobRoutes, idempotency_header, idempotency_key
from projects.jobs.models import Job
from projects.models import Role
from projects.people.project_view import ProjectView
from projects.refusals import Conflict
from projects.squads import actions, casting, catalog, serializers
from projects.squads import representation as shown
from projects.squads.access import member_named
from projects.squads.definitions import RoleDefinition
from projects.squads.history import runs_worked_in
from projects.squads.models import Proposal, Squad
from projects.web.rest.bodies import validated
from projects.web.rest.paging import PAGE_PARAMETERS, page_of

CASTING_JOBS = JobRoutes(casting.SUGGESTION_JOB, "casting", shown.ProposalId)


class CastingStarted(CASTING_JOBS.job_serializer, shown.ProposalId):  # type: ignore[name-defined,misc]
    """The proposal will have the id of its job."""


class Team(ProjectView):
    @extend_schema(summary="Read the squad", responses=shown.Team)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(shown.Team(self.project).data)


class MemberList(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Add a member", request=serializers.NewMember, responses={201: shown.TeamMember}
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        given = validated(serializers.NewMember, request.data)
        role = RoleDefinition.described(
            given["role_id"],
            title=given.get("role_title", ""),
            charter=given.get("charter", ""),
            tier=given.get("tier", ""),
        )
        name, model = given.get("name", ""), given.get("model_id", "")
        added = actions.add_member(self.user, self.project, role, name=name, model=model)
        return Response(shown.TeamMember(added).data, status=201)


class MemberDetail(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read a member", responses=shown.TeamMember)
    def get(self, request: Request, project_id: UUID, name: str) -> Response:
        return Response(shown.TeamMember(member_named(self.project, name)).data)

    @extend_schema(
        summary="Change a member's role or model",
        request=serializers.MemberChanges,
        responses=shown.TeamMember,
    )
    def patch(self, request: Request, project_id: UUID, name: str) -> Response:
        member = member_named(self.project, name)
        given = validated(serializers.MemberChanges, request.data)
        role_id, model = given.pop("new_role_id", None), given.pop("model_id", None)
        role = RoleDefinition.from_catalog(role_id) if role_id else None
        actions.update_member(self.user, member, role=role, model=model, **given)
        return Response(shown.TeamMember(member).data)

    @extend_schema(summary="Retire a member", responses={204: None})
    def delete(self, request: Request, project_id: UUID, name: str) -> Response:
        actions.retire_member(self.user, member_named(self.project, name))
        return Response(status=204)


class Charter(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read a charter", responses=shown.Charter)
    def get(self, request: Request, project_id: UUID, name: str) -> Response:
        return Response(shown.Charter(member_named(self.project, name)).data)

    @extend_schema(
        summary="Replace a charter", request=serializers.CharterEdit, responses=shown.Charter
    )
    def put(self, request: Request, project_id: UUID, name: str) -> Response:
        member = member_named(self.project, name)
        given = validated(serializers.CharterEdit, request.data)
        actions.edit_charter(self.user, member, given.pop("content"), **given)
        return Response(shown.Charter(member).data)


class History(ProjectView):
    @extend_schema(
        summary="List a member's changes and runs",
        parameters=PAGE_PARAMETERS,
        responses=shown.MemberHistory,
    )
    def get(self, request: Request, project_id: UUID, name: str) -> Response:
        found = member_named(self.project, name)
        changes, headers = page_of(request, found.changes.all())
        runs = runs_worked_in(found, shown.MAX_HISTORY_RUNS)
        body = shown.MemberHistory({"member_name": found.name, "changes": changes, "runs": runs})
        return Response(body.data, headers=headers)


class Models(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read the squad's models", responses=shown.TeamModels)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(shown.TeamModels(self.project).data)

    @extend_schema(
        summary="Change the squad's models",
        request=serializers.ModelChanges,
        responses=shown.TeamModels,
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        given = validated(serializers.ModelChanges, request.data)
        actions.set_models(self.user, self.project, **given)
        return self.get(request, project_id)


class Mirror(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read the state of the mirror files", responses=shown.Mirror)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(shown.Mirror(self.project).data)

    @extend_schema(
        summary="Switch the mirror files on or off",
        request=serializers.MirrorChange,
        responses=shown.Mirror,
    )
    def put(self, request: Request, project_id: UUID) -> Response:
        given = validated(serializers.MirrorChange, request.data)
        actions.set_mirror(self.user, self.project, on=given["enabled"])
        return self.get(request, project_id)


class ProposalList(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="List open proposals",
        parameters=PAGE_PARAMETERS,
        responses=shown.CastingProposal(many=True),
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        waiting = self.project.casting_proposals.filter(status=Proposal.Status.OPEN)
        page, headers = page_of(request, waiting)
        return Response(shown.CastingProposal(page, many=True).data, headers=headers)

    @extend_schema(
        summary="Propose a squad; 202 if a model has to think of it",
        parameters=[idempotency_header()],
        request=serializers.Casting,
        responses={201: shown.CastingProposal, 202: CastingStarted},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        given, key = validated(serializers.Casting, request.data), idempotency_key(request)
        made = casting.cast(self.user, self.project, idempotency_key=key, **given)
        if isinstance(made, Job):
            response = CASTING_JOBS.accepted(request, made)
            response.data["proposal_id"] = made.pk
            return response
        return Response(shown.CastingProposal(made).data, status=201)


class ProposalDetail(ProjectView):
    write_role = Role.OWNER

    @extend_schema(summary="Read a proposed squad", responses=shown.CastingProposal)
    def get(self, request: Request, project_id: UUID, proposal_id: UUID) -> Response:
        return Response(shown.CastingProposal(self._find(proposal_id)).data)

    @extend_schema(
        summary="Amend a proposed squad",
        request=serializers.Amendment,
        responses=shown.CastingProposal,
    )
    def patch(self, request: Request, project_id: UUID, proposal_id: UUID) -> Response:
        proposal = self._find(proposal_id)
        casting.amend(self.user, proposal, **validated(serializers.Amendment, request.data))
        return Response(shown.CastingProposal(proposal).data)

    @extend_schema(summary="Discard a proposed squad", responses={204: None})
    def delete(self, request: Request, project_id: UUID, proposal_id: UUID) -> Response:
        casting.discard(self.user, self._find(proposal_id))
        return Response(status=204)

    def _find(self, proposal_id: UUID) -> Proposal:
        jobs = casting.unfinished_jobs(self.user).filter(project=self.project, pk=proposal_id)
        if job := jobs.first():
            message = f"There is no proposal yet: the status of its job is {job.status}."
            raise Conflict("casting_not_complete", message, failure=job.failure)
        return get_object_or_404(self.project.casting_proposals, pk=proposal_id)


class Confirm(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Confirm a proposed squad",
        request=serializers.CastingConfirmation,
        responses=shown.Team,
    )
    def post(self, request: Request, project_id: UUID, proposal_id: UUID) -> Response:
        found = get_object_or_404(self.project.casting_proposals, pk=proposal_id)
        body = validated(serializers.CastingConfirmation, request.data)
        casting.confirm(self.user, found, **body)
        return Response(shown.Team(found.project).data)


class UniverseList(ProjectView):
    @extend_schema(summary="List the universes of names", responses=shown.Universes)
    def get(self, request: Request, project_id: UUID) -> Response:
        current = Squad.of(self.project).universe
        listed = {"universes": catalog.universes().values(), "current": current}
        return Response(shown.Universes(listed).data)


class RoleList(APIView):
    @extend_schema(summary="List the catalog's roles", responses=shown.CatalogRole(many=True))
    def get(self, request: Request) -> Response:
        return Response(shown.CatalogRole(catalog.castable_roles().values(), many=True).data)


class ScenarioList(APIView):
    @extend_schema(summary="List the ready-made rosters", responses=shown.Scenario(many=True))
    def get(self, request: Request) -> Response:
        return Response(shown.Scenario(catalog.scenarios().values(), many=True).data)
