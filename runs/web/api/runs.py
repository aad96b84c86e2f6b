"""Reading, cancelling and retrying."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from runs import actions
from runs.web.access import RunView
from runs.web.api import serializers
from runs.web.api.files import whole_diff


class RunDetail(RunView):
    @extend_schema(summary="Read a run", responses=serializers.RunWithDiffSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        run = serializers.RunSerializer(self.run, context={"request": request})
        return Response({**run.data, **whole_diff(self.run)})


class Cancel(RunView):
    @extend_schema(summary="Cancel a run", responses=serializers.CancelledRunSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        accepted = actions.cancel_run(self.user, self.run)
        return Response(
            {
                "run_id": self.run.pk,
                "status": self.run.status,
                "cancelled": accepted,
                "already_terminal": not accepted,
            }
        )


class Retry(RunView):
    @extend_schema(
        summary="Resume an ended run, or start it again",
        responses={200: serializers.RetriedRunSerializer, 201: serializers.RetriedRunSerializer},
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        run = actions.retry_run(self.user, self.run)
        resumed = run.pk == run_id
        return Response(
            {"run_id": run.pk, "retried_from": run_id, "status": run.status, "resumed": resumed},
            status=200 if resumed else 201,
        )
