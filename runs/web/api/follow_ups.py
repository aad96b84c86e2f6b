from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.web.rest.bodies import validated
from runs import actions
from runs.web.access import RunView
from runs.web.api.serializers import RunSummarySerializer


class FollowUpSerializer(serializers.Serializer[Any]):
    prompt = serializers.CharField(help_text="What should happen next.")


class FollowUp(RunView):
    @extend_schema(
        summary="Continue an ended run in a new one",
        request=FollowUpSerializer,
        responses={201: RunSummarySerializer},
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(FollowUpSerializer, request.data)
        run = actions.follow_up_run(self.user, self.run, body["prompt"])
        return Response(RunSummarySerializer(run).data, status=201)
