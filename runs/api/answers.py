"""Answering what a run waits for. The work that follows is a worker's, so poll or stream for it."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from projects.accounts.models import User
from projects.rest.bodies import validated
from runs import actions
from runs.api import serializers
from runs.api.base import RunView
from runs.models import Run


class Review(RunView):
    @extend_schema(
        summary="Approve, decline or send back a change",
        request=serializers.ReviewSerializer,
        responses=serializers.RunStateSerializer,
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(serializers.ReviewSerializer, request.data)
        return _review(self.user, self.run, body["verdict"], body["feedback"] or "", body)


class RequestChanges(RunView):
    @extend_schema(
        summary="Send a change back",
        request=serializers.RequestChangesSerializer,
        responses=serializers.RunStateSerializer,
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(serializers.RequestChangesSerializer, request.data)
        return _review(self.user, self.run, "request-changes", body["comment"], body)


class Answer(RunView):
    @extend_schema(
        summary="Answer an agent's question",
        request=serializers.AnswerSerializer,
        responses=serializers.RunStateSerializer,
    )
    def post(self, request: Request, run_id: UUID, request_id: UUID) -> Response:
        body = validated(serializers.AnswerSerializer, request.data)
        actions.answer_question(self.user, self.run, request_id, body["answer"])
        return _state(self.run)


class ToolApproval(RunView):
    @extend_schema(
        summary="Decide on a tool call that waits",
        request=serializers.ToolApprovalSerializer,
        responses=serializers.RunStateSerializer,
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
        return _state(self.run)


class Continue(RunView):
    @extend_schema(
        summary="Continue a paused run",
        request=serializers.RequestIdSerializer,
        responses=serializers.RunStateSerializer,
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(serializers.RequestIdSerializer, request.data)
        actions.carry_on(self.user, self.run, body["request_id"])
        return _state(self.run)


def _review(user: User, run: Run, verdict: str, feedback: str, body: dict[str, Any]) -> Response:
    actions.review_run(
        user,
        run,
        verdict,
        feedback=feedback,
        comments=body["comments"],
        tree_hash=body["tree_hash"] or "",
    )
    return _state(run)


def _state(run: Run) -> Response:
    return Response(serializers.RunStateSerializer(run).data)
