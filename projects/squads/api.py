"""The team over REST: members, charters, models, the mirror, casting and the catalog."""

from uuid import UUID

from drf_spectacular.utils import (
    extend_schema,
)
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.jobs.api import JobRoutes, idempotency_header, idempotency_key
from projects.jobs.models import Job
from projects.models import Role
from projects.refusals import Conflict
from projects.rest.bodies import validated
from projects.rest.paging import PAGE_PARAMETERS, page_of
from projects.squads import actions, casting, catalog, serializers
from projects.squads import representation as shown
from projects.squads.access import get_member, get_proposal
from projects.squads.definitions import RoleDefinition
from projects.squads.models import Proposal, Squad

CASTING_JOBS = JobRoutes(casting.SUGGESTION_JOB, "casting", shown.ProposalId)


class CastingStarted(CASTING_JOBS.job_serializer, shown.ProposalId):  # type: ignore[name-defined,misc]
    """The proposal will have the id of its job."""


def _needed(request: Request) -> Role:
    return Role.VIEWER if request.method == "GET" else Role.OWNER


@extend_schema(summary="Read the squad", responses=shown.Team)
@api_view(["GET"])
def team(request: Request, project_id: UUID) -> Response:
    return Response(shown.Team(get_project(acting_user(request), project_id)).data)


@extend_schema(
    summary="Add a member", request=serializers.NewMember, responses={201: shown.TeamMember}
)
@api_view(["POST"])
def members(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, Role.OWNER)
    given = validated(serializers.NewMember, request.data)
    role = RoleDefinition.described(
        given["role_id"],
        title=given.get("role_title", ""),
        charter=given.get("charter", ""),
        tier=given.get("tier", ""),
    )
    added = actions.add_member(
        user, project, role, name=given.get("name", ""), model=given.get("model_id", "")
    )
    return Response(shown.TeamMember(added).data, status=201)


@extend_schema(methods=["GET"], summary="Read a member", responses=shown.TeamMember)
@extend_schema(
    methods=["PATCH"],
    summary="Change a member's role or model",
    request=serializers.MemberChanges,
    responses=shown.TeamMember,
)
@extend_schema(methods=["DELETE"], summary="Retire a member", responses={204: None})
@api_view(["GET", "PATCH", "DELETE"])
def member(request: Request, project_id: UUID, name: str) -> Response:
    user = acting_user(request)
    found = get_member(user, project_id, name, _needed(request))
    if request.method == "DELETE":
        actions.retire_member(user, found)
        return Response(status=204)
    if request.method == "PATCH":
        given = validated(serializers.MemberChanges, request.data)
        role_id = given.pop("new_role_id", None)
        role = RoleDefinition.from_catalog(role_id) if role_id else None
        actions.update_member(user, found, role=role, model=given.pop("model_id", None), **given)
    return Response(shown.TeamMember(found).data)


@extend_schema(methods=["GET"], summary="Read a charter", responses=shown.Charter)
@extend_schema(
    methods=["PUT"],
    summary="Replace a charter",
    request=serializers.CharterEdit,
    responses=shown.Charter,
)
@api_view(["GET", "PUT"])
def charter(request: Request, project_id: UUID, name: str) -> Response:
    user = acting_user(request)
    found = get_member(user, project_id, name, _needed(request))
    if request.method == "PUT":
        given = validated(serializers.CharterEdit, request.data)
        actions.edit_charter(user, found, given.pop("content"), **given)
    return Response(shown.Charter(found).data)


@extend_schema(
    summary="List a member's changes", parameters=PAGE_PARAMETERS, responses=shown.MemberHistory
)
@api_view(["GET"])
def history(request: Request, project_id: UUID, name: str) -> Response:
    found = get_member(acting_user(request), project_id, name)
    changes, headers = page_of(request, found.changes.all())
    body = shown.MemberHistory({"member_name": found.name, "changes": changes})
    return Response(body.data, headers=headers)


@extend_schema(methods=["GET"], summary="Read the squad's models", responses=shown.TeamModels)
@extend_schema(
    methods=["PATCH"],
    summary="Change the squad's models",
    request=serializers.ModelChanges,
    responses=shown.TeamModels,
)
@api_view(["GET", "PATCH"])
def models(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, _needed(request))
    if request.method == "PATCH":
        actions.set_models(user, project, **validated(serializers.ModelChanges, request.data))
    return Response(shown.TeamModels(project).data)


@extend_schema(
    methods=["GET"], summary="Read the state of the mirror files", responses=shown.Mirror
)
@extend_schema(
    methods=["PUT"],
    summary="Switch the mirror files on or off",
    request=serializers.MirrorChange,
    responses=shown.Mirror,
)
@api_view(["GET", "PUT"])
def mirror(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, _needed(request))
    if request.method == "PUT":
        actions.set_mirror(
            user, project, on=validated(serializers.MirrorChange, request.data)["enabled"]
        )
    return Response(shown.Mirror(project).data)


@extend_schema(
    methods=["GET"],
    summary="List open proposals",
    parameters=PAGE_PARAMETERS,
    responses=shown.CastingProposal(many=True),
)
@extend_schema(
    methods=["POST"],
    summary="Propose a squad; 202 if a model has to think of it",
    parameters=[idempotency_header()],
    request=serializers.Casting,
    responses={201: shown.CastingProposal, 202: CastingStarted},
)
@api_view(["GET", "POST"])
def proposals(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, _needed(request))
    if request.method == "GET":
        waiting = project.casting_proposals.filter(status=Proposal.Status.OPEN)
        page, headers = page_of(request, waiting)
        return Response(shown.CastingProposal(page, many=True).data, headers=headers)
    given = validated(serializers.Casting, request.data)
    made = casting.cast(user, project, idempotency_key=idempotency_key(request), **given)
    if isinstance(made, Job):
        response = CASTING_JOBS.accepted(request, made)
        response.data["proposal_id"] = made.pk
        return response
    return Response(shown.CastingProposal(made).data, status=201)


@extend_schema(methods=["GET"], summary="Read a proposed squad", responses=shown.CastingProposal)
@extend_schema(
    methods=["PATCH"],
    summary="Amend a proposed squad",
    request=serializers.Amendment,
    responses=shown.CastingProposal,
)
@extend_schema(methods=["DELETE"], summary="Discard a proposed squad", responses={204: None})
@api_view(["GET", "PATCH", "DELETE"])
def proposal(request: Request, project_id: UUID, proposal_id: UUID) -> Response:
    user = acting_user(request)
    if job := casting.unfinished_jobs(user).filter(project=project_id, pk=proposal_id).first():
        message = f"There is no proposal yet: the status of its job is {job.status}."
        raise Conflict("casting_not_complete", message, failure=job.failure)
    found = get_proposal(user, project_id, proposal_id, _needed(request))
    if request.method == "DELETE":
        casting.discard(user, found)
        return Response(status=204)
    if request.method == "PATCH":
        casting.amend(user, found, **validated(serializers.Amendment, request.data))
    return Response(shown.CastingProposal(found).data)


@extend_schema(
    summary="Confirm a proposed squad",
    request=serializers.CastingConfirmation,
    responses=shown.Team,
)
@api_view(["POST"])
def confirm(request: Request, project_id: UUID, proposal_id: UUID) -> Response:
    user = acting_user(request)
    found = get_proposal(user, project_id, proposal_id, Role.OWNER)
    casting.confirm(user, found, **validated(serializers.CastingConfirmation, request.data))
    return Response(shown.Team(found.project).data)


@extend_schema(summary="List the universes of names", responses=shown.Universes)
@api_view(["GET"])
def universes(request: Request, project_id: UUID) -> Response:
    project = get_project(acting_user(request), project_id)
    listed = {"universes": catalog.universes().values(), "current": Squad.of(project).universe}
    return Response(shown.Universes(listed).data)


@extend_schema(summary="List the catalog's roles", responses=shown.CatalogRole(many=True))
@api_view(["GET"])
def roles(request: Request) -> Response:
    return Response(shown.CatalogRole(catalog.castable_roles().values(), many=True).data)


@extend_schema(summary="List the ready-made rosters", responses=shown.Scenario(many=True))
@api_view(["GET"])
def scenarios(request: Request) -> Response:
    return Response(shown.Scenario(catalog.scenarios().values(), many=True).data)
