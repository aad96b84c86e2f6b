"""The team over REST: members, charters, models, the mirror, casting and the catalog."""

from dataclasses import asdict
from uuid import UUID

from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.jobs.api import JobRoutes, idempotency_key
from projects.jobs.models import Job
from projects.models import Role
from projects.refusals import Conflict
from projects.rest import validated
from projects.squads import actions, casting, catalog, serializers
from projects.squads.access import get_member, get_proposal
from projects.squads.capabilities import capabilities_of
from projects.squads.definitions import RoleDefinition
from projects.squads.models import Proposal, Squad

CASTING_JOBS = JobRoutes(casting.SUGGESTION_JOB, "casting")


def _needed(request: Request) -> Role:
    return Role.VIEWER if request.method == "GET" else Role.OWNER


@api_view(["GET"])
def team(request: Request, project_id: UUID) -> Response:
    return Response(serializers.describe_team(get_project(acting_user(request), project_id)))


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
    return Response(serializers.describe_member(added), status=201)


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
    return Response(serializers.describe_member(found))


@api_view(["GET", "PUT"])
def charter(request: Request, project_id: UUID, name: str) -> Response:
    user = acting_user(request)
    found = get_member(user, project_id, name, _needed(request))
    if request.method == "PUT":
        given = validated(serializers.CharterEdit, request.data)
        actions.edit_charter(user, found, given.pop("content"), **given)
    return Response(
        {"member_name": found.name, "content": found.charter, "revision": found.charter_revision}
    )


@api_view(["GET"])
def history(request: Request, project_id: UUID, name: str) -> Response:
    found = get_member(acting_user(request), project_id, name)
    return Response(serializers.describe_history(found))


@api_view(["GET"])
def capabilities(request: Request, project_id: UUID, name: str) -> Response:
    return Response(asdict(capabilities_of(get_member(acting_user(request), project_id, name))))


@api_view(["GET", "PATCH"])
def models(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, _needed(request))
    if request.method == "PATCH":
        actions.set_models(user, project, **validated(serializers.ModelChanges, request.data))
    return Response(serializers.describe_models(project))


@api_view(["GET", "PUT"])
def mirror(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, _needed(request))
    if request.method == "PUT":
        actions.set_mirror(
            user, project, on=validated(serializers.MirrorChange, request.data)["enabled"]
        )
    return Response(serializers.describe_mirror(project))


@api_view(["GET", "POST"])
def proposals(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, _needed(request))
    if request.method == "GET":
        waiting = project.casting_proposals.filter(status=Proposal.Status.OPEN)
        return Response([serializers.describe_proposal(each) for each in waiting])
    given = validated(serializers.CastingRequest, request.data)
    made = casting.cast(user, project, idempotency_key=idempotency_key(request), **given)
    if isinstance(made, Job):
        response = CASTING_JOBS.accepted(request, made)
        response.data["proposal_id"] = made.pk
        return response
    return Response(serializers.describe_proposal(made), status=201)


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
    return Response(serializers.describe_proposal(found))


@api_view(["POST"])
def confirm(request: Request, project_id: UUID, proposal_id: UUID) -> Response:
    user = acting_user(request)
    found = get_proposal(user, project_id, proposal_id, Role.OWNER)
    casting.confirm(user, found, **validated(serializers.Confirmation, request.data))
    return Response(serializers.describe_team(found.project))


@api_view(["GET"])
def universes(request: Request, project_id: UUID) -> Response:
    project = get_project(acting_user(request), project_id)
    listed = [universe.model_dump() for universe in catalog.universes().values()]
    return Response({"universes": listed, "current": Squad.of(project).universe})


@api_view(["GET"])
def roles(request: Request) -> Response:
    return Response(
        [
            {**role.model_dump(exclude={"built_in"}), "charter": role.charter}
            for role in catalog.castable_roles().values()
        ]
    )


@api_view(["GET"])
def scenarios(request: Request) -> Response:
    return Response([scenario.model_dump() for scenario in catalog.scenarios().values()])
