"""A run's budget, which its children, retries and follow-ups share."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from projects.llm.budgets.actions import raise_budget
from projects.llm.budgets.serializers import AllowanceSerializer, RaiseSerializer
from projects.models import Role
from projects.web.rest.bodies import validated
from runs.web.access import RunView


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
