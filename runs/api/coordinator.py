"""Coordinated runs, plans and steering. These responses use camelCase keys."""

from typing import Any
from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.models import Role
from projects.rest.bodies import validated
from runs import actions
from runs.api import coordinator_shapes as shapes
from runs.api.base import run_for
from runs.engine.pin import pinned_workflow
from runs.models import Coordination, PendingRequest, Run, WorkPlan


def _optional_text(**options: Any) -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, allow_null=True, **options)


class OrchestrationSerializer(serializers.Serializer[Any]):
    goal = serializers.CharField()
    workflow_override_id = _optional_text()
    modelId = _optional_text(max_length=200)  # noqa: N815
    inputs = serializers.DictField(default=dict, allow_null=True)
    start_mode = serializers.ChoiceField(Coordination.Mode.values, default="define_outcome")
    auto_approve_tools = serializers.BooleanField(default=False)
    autopilot = serializers.BooleanField(default=False)


class OutcomeFeedbackSerializer(serializers.Serializer[Any]):
    feedback = serializers.CharField()


class SteerSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(shapes.STEERING_KINDS)
    instruction = _optional_text()
    target_child_run_id = serializers.UUIDField(default=None, allow_null=True)


@extend_schema(
    summary="Give the Coordinator a goal",
    request=OrchestrationSerializer,
    responses={201: shapes.StartedOrchestrationSerializer},
)
@api_view(["POST"])
def orchestrate(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, Role.CONTRIBUTOR)
    body = validated(OrchestrationSerializer, request.data)
    warnings = actions.start_warnings(project)
    run = actions.start_orchestration(
        user,
        project,
        body["goal"],
        body["workflow_override_id"] or "",
        mode=body["start_mode"],
        autopilot=body["autopilot"],
        auto_approve_tools=body["auto_approve_tools"],
        inputs=body["inputs"],
        model=body["modelId"] or "",
    )
    return Response({"runId": run.pk, "warnings": warnings}, status=201)


@extend_schema(
    summary="Read the outcome that a run aims at", responses=shapes.OutcomeSpecSerializer
)
@api_view(["GET"])
def outcome_spec(request: Request, run_id: UUID) -> Response:
    return _spec(run_for(request, run_id))


@extend_schema(summary="Confirm the outcome", responses=shapes.OutcomeSpecSerializer)
@api_view(["POST"])
def confirm(request: Request, run_id: UUID) -> Response:
    run = run_for(request, run_id)
    actions.confirm_outcome(acting_user(request), run)
    return _spec(run)


@extend_schema(
    summary="Have the outcome drafted again",
    request=OutcomeFeedbackSerializer,
    responses=shapes.OutcomeSpecSerializer,
)
@api_view(["POST"])
def revise(request: Request, run_id: UUID) -> Response:
    run, body = run_for(request, run_id), validated(OutcomeFeedbackSerializer, request.data)
    actions.revise_outcome(acting_user(request), run, body["feedback"])
    return _spec(run)


@extend_schema(summary="Read a run's latest plan", responses=shapes.WorkPlanSerializer)
@api_view(["GET"])
def work_plan(request: Request, run_id: UUID) -> Response:
    run = run_for(request, run_id)
    if (plan := run.plans.last()) is None:
        raise Http404
    coordination = Coordination.objects.filter(run=run).first()
    subtasks = plan.subtasks.select_related("child")
    return Response(
        {
            "workPlanId": plan.pk,
            "coordinatorRunId": run.pk,
            "workflowId": run.workflow_id,
            "workflowReason": coordination and coordination.workflow_reason,
            "warnings": [coordination.warning] if coordination and coordination.warning else [],
            "nodeId": plan.node_id,
            "joinNodeId": _join_of(plan),
            "kind": plan.kind,
            "status": plan.reported_status,
            "statusReason": plan.stop_reason,
            "subtasks": shapes.SubtaskSerializer(subtasks, many=True).data,
            "dependencies": [
                {"subtaskId": subtask.key, "dependsOnSubtaskId": key}
                for subtask in subtasks
                for key in subtask.depends_on
            ],
            "joinedOutput": plan.joined_output or None,
            "treeHash": plan.tree_hash or None,
            "integrationBranch": run.worktree_branch,
        }
    )


@extend_schema(
    summary="List the latest plan's children", responses=shapes.ChildRunSerializer(many=True)
)
@api_view(["GET"])
def children(request: Request, run_id: UUID) -> Response:
    plan = run_for(request, run_id).plans.last()
    started = plan.subtasks.exclude(child=None).select_related("child") if plan else []
    return Response(shapes.ChildRunSerializer(started, many=True).data)


@extend_schema(
    summary="Steer or stop a run or one of its children",
    request=SteerSerializer,
    responses=shapes.SteeredRunSerializer,
)
@api_view(["POST"])
def steer(request: Request, run_id: UUID) -> Response:
    run, body = run_for(request, run_id), validated(SteerSerializer, request.data)
    child_id = body["target_child_run_id"]
    actions.steer_run(
        acting_user(request), run, body["kind"], body["instruction"] or "", child_id=child_id
    )
    return Response({"runId": run.pk, "kind": body["kind"], "targetChildRunId": child_id})


def _spec(run: Run) -> Response:
    coordination = get_object_or_404(Coordination, run=run, mode=Coordination.Mode.DEFINE_OUTCOME)
    spec, confirmer = coordination.spec, coordination.confirmed_by
    if coordination.confirmed_at:
        status, confirmed_by = "confirmed", confirmer.get_username() if confirmer else "autopilot"
    else:
        is_asking = run.status_reason == PendingRequest.Kind.OUTCOME_SPEC
        status, confirmed_by = "awaiting_confirmation" if is_asking else "drafting", None
    return Response(
        {
            "goal": run.task,
            "desiredOutcome": spec.get("desired_outcome"),
            "scope": spec.get("scope"),
            "assumptions": spec.get("assumptions", []),
            "clarifyingQuestions": spec.get("clarifying_questions", []),
            "status": status,
            "confirmedBy": confirmed_by,
        }
    )


def _join_of(plan: WorkPlan) -> str | None:
    if plan.kind != WorkPlan.Kind.FAN:
        return None
    return next(node.id for node in pinned_workflow(plan.run).nodes if node.type == "fan_in")
