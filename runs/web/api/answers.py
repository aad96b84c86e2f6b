"""Answering what a run waits for. The work that follows is a worker's, so poll or stream for it.

A run's budget is read and raised here too. Its children, retries and follow-ups share it.
"""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from projects.llm.budgets.actions import raise_budget
from projects.llm.budgets.serializers import AllowanceSerializer, RaiseSerializer
from projects.models import Role
from projects.web.rest.bodies import validated
from runs import actions
from runs.web.access import RunView
from runs.web.api import serializers


class AnsweringView(RunView):
    serializer_class = serializers.RunStateSerializer

    def state(self) -> Response:
        return Response(self.serializer_class(self.run).data)

    def review(self, verdict: str, feedback: str, body: dict[str, Any]) -> Response:
        actions.review_run(
            self.user,
            self.run,
            verdict,
            feedback=feedback,
            comments=body["comments"],
            tree_hash=body["tree_hash"],
            commit_message=body["commit_message"],
            decisions=body.get("decisions", ()),
        )
        return self.state()


class Review(AnsweringView):
    @extend_schema(
        summary="Approve, decline or send back a change", request=serializers.ReviewSerializer
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(serializers.ReviewSerializer, request.data)
        return self.review(body["verdict"], body["feedback"], body)


class RequestChanges(AnsweringView):
    @extend_schema(summary="Send a change back", request=serializers.RequestChangesSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(serializers.RequestChangesSerializer, request.data)
        return self.review("request-changes", body["comment"], body)


class Answer(AnsweringView):
    @extend_schema(summary="Answer an agent's question", request=serializers.AnswerSerializer)
    def post(self, request: Request, run_id: UUID, request_id: UUID) -> Response:
        body = validated(serializers.AnswerSerializer, request.data)
        actions.answer_question(self.user, self.run, request_id, body["answer"])
        return self.state()


class ToolApproval(AnsweringView):
    @extend_schema(
        summary="Decide on a tool call that waits", request=serializers.ToolApprovalSerializer
    )
    def post(self, request: Request, run_id: UUID, approved: bool) -> Response:
        body = validated(serializers.ToolApprovalSerializer, request.data)
        actions.decide_tool_approval(
            self.user,
            self.run,
            body["request_id"],
            approved=approved,
            for_run=body["scope"] == "run",
        )
        return self.state()


class Continue(AnsweringView):
    @extend_schema(summary="Continue a paused run", request=serializers.RequestIdSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(serializers.RequestIdSerializer, request.data)
        actions.carry_on(self.user, self.run, body["request_id"])
        return self.state()


class RunBudget(RunView):
    @extend_schema(summary="Read what is left of a run's budget", responses=AllowanceSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        return Response(AllowanceSerializer(self.run.allowance()).data)


class RaiseForRun(RunView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Add to a run's budget", request=RaiseSerializer, responses=AllowanceSerializer
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        raise_budget(self.user, self.run.allowance(), **validated(RaiseSerializer, request.data))
        return Response(AllowanceSerializer(self.run.allowance()).data)
