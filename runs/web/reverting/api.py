from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from runs.actions.reverting import revert_run
from runs.web.access import RunView
from runs.web.api.serializers import RunSummarySerializer


class Revert(RunView):
    @extend_schema(
        summary="Undo a landed run in a new one",
        request=None,
        responses={201: RunSummarySerializer},
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        return Response(RunSummarySerializer(revert_run(self.user, self.run)).data, status=201)
