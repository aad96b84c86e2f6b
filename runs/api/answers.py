"""Answering what a run waits for. The work that follows is a worker's, so poll or stream for it."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user
from projects.rest.bodies import validated
from runs import actions
from runs.api import serializers
from runs.api.base import run_for
from runs.models import Run


@extend_schema(
    summary="Approve, decline or send back a change",
    request=serializers.ReviewSerializer,
    responses=serializers.RunStateSerializer,
)
@api_view(["POST"])
def review(request: Request, run_id: UUID) -> Response:
    run, body = run_for(request, run_id), validated(serializers.ReviewSerializer, request.data)
    return _review(request, run, body["verdict"], body["feedback"] or "", body)


@extend_schema(
    summary="Send a change back",
    request=serializers.RequestChangesSerializer,
    responses=serializers.RunStateSerializer,
)
@api_view(["POST"])
def request_changes(request: Request, run_id: UUID) -> Response:
    run = run_for(request, run_id)
    body = validated(serializers.RequestChangesSerializer, request.data)
    return _review(request, run, "request-changes", body["comment"], body)


@extend_schema(
    summary="Answer an agent's question",
    request=serializers.AnswerSerializer,
    responses=serializers.RunStateSerializer,
)
@api_view(["POST"])
def answer(request: Request, run_id: UUID, request_id: UUID) -> Response:
    run, body = run_for(request, run_id), validated(serializers.AnswerSerializer, request.data)
    actions.answer_question(acting_user(request), run, request_id, body["answer"])
    return _state(run)


@extend_schema(
    summary="Decide on a tool call that waits",
    request=serializers.ToolApprovalSerializer,
    responses=serializers.RunStateSerializer,
)
@api_view(["POST"])
def tool_approval(request: Request, run_id: UUID, approved: bool) -> Response:
    run = run_for(request, run_id)
    body = validated(serializers.ToolApprovalSerializer, request.data)
    actions.decide_tool_approval(
        acting_user(request),
        run,
        body["request_id"],
        approved=approved,
        for_run=body["scope"] == "run",
    )
    return _state(run)


@extend_schema(
    summary="Continue a paused run",
    request=serializers.RequestIdSerializer,
    responses=serializers.RunStateSerializer,
)
@api_view(["POST"])
def carry_on(request: Request, run_id: UUID) -> Response:
    run, body = run_for(request, run_id), validated(serializers.RequestIdSerializer, request.data)
    actions.carry_on(acting_user(request), run, body["request_id"])
    return _state(run)


def _review(
    request: Request, run: Run, verdict: str, feedback: str, body: dict[str, Any]
) -> Response:
    actions.review_run(
        acting_user(request),
        run,
        verdict,
        feedback=feedback,
        comments=body["comments"],
        tree_hash=body["tree_hash"] or "",
    )
    return _state(run)


def _state(run: Run) -> Response:
    return Response(serializers.RunStateSerializer(run).data)
