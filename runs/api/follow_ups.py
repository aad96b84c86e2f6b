from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user
from projects.rest.bodies import validated
from runs import actions
from runs.api.base import run_for
from runs.api.serializers import RunSummarySerializer


class FollowUpSerializer(serializers.Serializer[Any]):
    prompt = serializers.CharField(help_text="What should happen next.")


@extend_schema(
    summary="Continue an ended run in a new one",
    request=FollowUpSerializer,
    responses={201: RunSummarySerializer},
)
@api_view(["POST"])
def follow_up(request: Request, run_id: UUID) -> Response:
    earlier, body = run_for(request, run_id), validated(FollowUpSerializer, request.data)
    run = actions.follow_up_run(acting_user(request), earlier, body["prompt"])
    return Response(RunSummarySerializer(run).data, status=201)
