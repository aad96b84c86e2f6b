from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.access import acting_user, get_project, require_site_admin
from projects.budgets import actions
from projects.budgets.allowances import allowance, allowances
from projects.budgets.models import Scope, SiteBudget
from projects.budgets.serializers import (
    AllowanceSerializer,
    AllowancesSerializer,
    RaiseSerializer,
    SiteBudgetSerializer,
    SiteRaiseSerializer,
)
from projects.models import Role
from projects.rest.bodies import validated


@extend_schema(summary="Read what is left of today's budget", responses=AllowanceSerializer)
@api_view(["GET"])
def project_budget(request: Request, project_id: UUID) -> Response:
    project = get_project(acting_user(request), project_id)
    return Response(AllowanceSerializer(allowance(Scope.PROJECT_DAY, project)).data)


@extend_schema(
    summary="Add to today's budget", request=RaiseSerializer, responses=AllowanceSerializer
)
@api_view(["POST"])
def raise_for_project(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id, Role.OWNER)
    amounts = validated(RaiseSerializer, request.data)
    actions.raise_budget(user, allowance(Scope.PROJECT_DAY, project), **amounts)
    return Response(AllowanceSerializer(allowance(Scope.PROJECT_DAY, project)).data)


@extend_schema(summary="Read what is left of the site's budgets", responses=AllowancesSerializer)
@api_view(["GET"])
def site_budgets(request: Request) -> Response:
    require_site_admin(acting_user(request))
    return Response(AllowancesSerializer({"budgets": allowances(None)}).data)


@extend_schema(
    summary="Add to the site's budget for this day or month",
    request=SiteRaiseSerializer,
    responses=AllowanceSerializer,
)
@api_view(["POST"])
def raise_for_site(request: Request) -> Response:
    user = acting_user(request)
    require_site_admin(user)
    amounts = validated(SiteRaiseSerializer, request.data)
    scope = Scope(amounts.pop("scope"))
    actions.raise_budget(user, allowance(scope), **amounts)
    return Response(AllowanceSerializer(allowance(scope)).data)


class SiteLimits(APIView):
    @extend_schema(summary="Read the site's limits", responses=SiteBudgetSerializer)
    def get(self, request: Request) -> Response:
        require_site_admin(acting_user(request))
        return Response(SiteBudgetSerializer(SiteBudget.current()).data)

    @extend_schema(
        summary="Change the site's limits",
        request=SiteBudgetSerializer,
        responses=SiteBudgetSerializer,
    )
    def patch(self, request: Request) -> Response:
        user = acting_user(request)
        require_site_admin(user)
        changes = SiteBudgetSerializer(data=request.data, partial=True)
        changes.is_valid(raise_exception=True)
        actions.save_site_budget(user, **changes.validated_data)
        return self.get(request)
