"""Coordinated runs, plans and steering. These responses use camelCase keys."""

from typing import Any
from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated
from runs import actions
from runs.engine.pin import pinned_workflow
from runs.models import Coordination, PendingRequest, Run, WorkPlan
from runs.web.access import RunView
from runs.web.api import coordinator_shapes as shapes
from runs.web.api.serializers import OptionalText
from runs.web.starting.serializers import GivenSerializer, given_in, unknown_fields


class OrchestrationSerializer(GivenSerializer):
    goal = serializers.CharField()
    workflow_override_id = OptionalText(default="")
    modelId = OptionalText(default="", max_length=200)  # noqa: N815
    inputs = serializers.DictField(default=dict, allow_null=True)
    start_mode = serializers.ChoiceField(Coordination.Mode.values, default="define_outcome")
    auto_approve_tools = serializers.BooleanField(default=False)
    autopilot = serializers.BooleanField(default=False)


class OutcomeFeedbackSerializer(serializers.Serializer[Any]):
    feedback = serializers.CharField()


class SteerSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(shapes.STEERING_KINDS)
    instruction = OptionalText(default="")
    target_child_run_id = serializers.UUIDField(default=None, allow_null=True)


class Orchestrate(ProjectView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Give the Coordinator a goal",
        request=OrchestrationSerializer,
        responses={201: shapes.StartedOrchestrationSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        body = validated(OrchestrationSerializer, request.data)
        given = given_in(body)
        warnings = unknown_fields(OrchestrationSerializer, request.data)
        warnings += actions.start_warnings(self.project, given)
        run = actions.start_orchestration(
            self.user,
            self.project,
            body["goal"],
            body["workflow_override_id"],
            mode=body["start_mode"],
            autopilot=body["autopilot"],
            auto_approve_tools=body["auto_approve_tools"],
            inputs=body["inputs"],
            model=body["modelId"],
            given=given,
        )
        return Response({"runId": run.pk, "warnings": warnings}, status=201)


class OutcomeSpec(RunView):
    @extend_schema(
        summary="Read the outcome that a run aims at", responses=shapes.OutcomeSpecSerializer
    )
    def get(self, request: Request, run_id: UUID) -> Response:
        return _spec(self.run)


class Confirm(RunView):
    @extend_schema(summary="Confirm the outcome", responses=shapes.OutcomeSpecSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        actions.confirm_outcome(self.user, self.run)
        return _spec(self.run)


class Revise(RunView):
    @extend_schema(
        summary="Have the outcome drafted again",
        request=OutcomeFeedbackSerializer,
        responses=shapes.OutcomeSpecSerializer,
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(OutcomeFeedbackSerializer, request.data)
        actions.revise_outcome(self.user, self.run, body["feedback"])
        return _spec(self.run)


class LatestPlan(RunView):
    @extend_schema(summary="Read a run's latest plan", responses=shapes.WorkPlanSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        if (plan := self.run.plans.divisions().last()) is None:
            raise Http404
        coordination = Coordination.objects.filter(run=self.run).first()
        subtasks = plan.subtasks.select_related("child", "step")
        return Response(
            {
                "workPlanId": plan.pk,
                "coordinatorRunId": self.run.pk,
                "workflowId": self.run.workflow_id,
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
                "integrationBranch": self.run.worktree_branch,
            }
        )


class Children(RunView):
    @extend_schema(
        summary="List the latest plan's children", responses=shapes.ChildRunSerializer(many=True)
    )
    def get(self, request: Request, run_id: UUID) -> Response:
        plan = self.run.plans.last()
        started = plan.subtasks.exclude(child=None).select_related("child") if plan else []
        return Response(shapes.ChildRunSerializer(started, many=True).data)


class Steer(RunView):
    @extend_schema(
        summary="Steer or stop a run or one of its children",
        request=SteerSerializer,
        responses=shapes.SteeredRunSerializer,
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(SteerSerializer, request.data)
        child_id = body["target_child_run_id"]
        actions.steer_run(self.user, self.run, body["kind"], body["instruction"], child_id=child_id)
        return Response({"runId": self.run.pk, "kind": body["kind"], "targetChildRunId": child_id})


def _spec(run: Run) -> Response:
    coordination = get_object_or_404(
        Coordination.objects.exclude(mode=Coordination.Mode.DIRECT), run=run
    )
    spec = coordination.spec
    if coordination.confirmed_at:
        status, confirmed_by = "confirmed", coordination.confirmer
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
            "reasonsToAsk": spec.get("reasons", []),
            "status": status,
            "confirmedBy": confirmed_by,
        }
    )


def _join_of(plan: WorkPlan) -> str | None:
    if plan.kind != WorkPlan.Kind.FAN:
        return None
    workflow = pinned_workflow(plan.run)
    return workflow.fan_in_of(workflow.node(plan.node_id)).id
