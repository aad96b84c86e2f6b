"""A run's budget, which its children, retries and follow-ups share."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, require_role
from projects.budgets.actions import raise_budget
from projects.budgets.allowances import Allowance, allowance
from projects.budgets.models import Scope
from projects.budgets.serializers import AllowanceSerializer, RaiseSerializer
from projects.models import Role
from projects.rest.bodies import validated
from runs.api.base import run_for
from runs.models import Run


@extend_schema(summary="Read what is left of a run's budget", responses=AllowanceSerializer)
@api_view(["GET"])
def budget(request: Request, run_id: UUID) -> Response:
    return Response(AllowanceSerializer(_allowance(run_for(request, run_id))).data)


@extend_schema(
    summary="Add to a run's budget", request=RaiseSerializer, responses=AllowanceSerializer
)
@api_view(["POST"])
def add(request: Request, run_id: UUID) -> Response:
    user, run = acting_user(request), run_for(request, run_id)
    require_role(user, run.project, Role.OWNER)
    raise_budget(user, _allowance(run), **validated(RaiseSerializer, request.data))
    return Response(AllowanceSerializer(_allowance(run)).data)


def _allowance(run: Run) -> Allowance:
    return allowance(Scope.RUN, run.project, run.budget_id)
