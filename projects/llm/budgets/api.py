from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.llm.budgets import actions
from projects.llm.budgets.allowances import allowance, allowances
from projects.llm.budgets.models import Scope, SiteBudget
from projects.llm.budgets.serializers import (
    AllowanceSerializer,
    AllowancesSerializer,
    RaiseSerializer,
    SiteBudgetSerializer,
    SiteRaiseSerializer,
)
from projects.models import Role
from projects.people.access import acting_user, require_site_admin
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated


class ProjectBudget(ProjectView):
    @extend_schema(summary="Read what is left of today's budget", responses=AllowanceSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(AllowanceSerializer(allowance(Scope.PROJECT_DAY, self.project)).data)


class RaiseForProject(ProjectView):
    write_role = Role.OWNER

    @extend_schema(
        summary="Add to today's budget", request=RaiseSerializer, responses=AllowanceSerializer
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        amounts = validated(RaiseSerializer, request.data)
        actions.raise_budget(self.user, allowance(Scope.PROJECT_DAY, self.project), **amounts)
        return Response(AllowanceSerializer(allowance(Scope.PROJECT_DAY, self.project)).data)


class SiteBudgets(APIView):
    @extend_schema(
        summary="Read what is left of the site's budgets", responses=AllowancesSerializer
    )
    def get(self, request: Request) -> Response:
        require_site_admin(acting_user(request))
        return Response(AllowancesSerializer({"budgets": allowances(None)}).data)


class RaiseForSite(APIView):
    @extend_schema(
        summary="Add to the site's budget for this day or month",
        request=SiteRaiseSerializer,
        responses=AllowanceSerializer,
    )
    def post(self, request: Request) -> Response:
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
        changes = validated(SiteBudgetSerializer, request.data, partial=True)
        actions.save_site_budget(user, **changes)
        return self.get(request)
