from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from projects.models import Project
from projects.people.access import acting_user
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated
from runs.ops.insights.figures import DEFAULT_PERIOD, PERIODS, figures_for, real_projects


class PeriodSerializer(serializers.Serializer[Any]):
    days = serializers.ChoiceField(PERIODS, default=DEFAULT_PERIOD)


class SpendSerializer(serializers.Serializer[Any]):
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost_usd = serializers.FloatField(
        source="cost", allow_null=True, help_text="Of the priced calls. Null if there is none."
    )
    unpriced_calls = serializers.IntegerField()
    estimated_calls = serializers.IntegerField()


class DaySerializer(serializers.Serializer[Any]):
    date = serializers.DateField()
    outcomes = serializers.DictField(child=serializers.IntegerField())
    usage = SpendSerializer()


class ShareSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(allow_blank=True)
    usage = SpendSerializer()


class FirstPassSerializer(serializers.Serializer[Any]):
    reviewed = serializers.IntegerField()
    approved = serializers.IntegerField()
    rate = serializers.FloatField(allow_null=True)


class WaitsSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    still_open = serializers.IntegerField()
    total_seconds = serializers.IntegerField()
    median_seconds = serializers.IntegerField(allow_null=True)
    longest_seconds = serializers.IntegerField(allow_null=True)


class InsightsSerializer(serializers.Serializer[Any]):
    since = serializers.DateField()
    until = serializers.DateField()
    runs = serializers.IntegerField()
    outcomes = serializers.DictField(child=serializers.IntegerField())
    first_pass = FirstPassSerializer()
    waiting = WaitsSerializer()
    waiting_by_kind = serializers.DictField(child=WaitsSerializer())
    usage = SpendSerializer()
    by_day = DaySerializer(many=True)
    by_workflow = ShareSerializer(many=True)
    by_agent = ShareSerializer(many=True)
    by_model = ShareSerializer(many=True)
    by_project = ShareSerializer(many=True)


class ProjectInsights(ProjectView):
    @extend_schema(
        summary="Read a project's figures",
        parameters=[PeriodSerializer],
        responses=InsightsSerializer,
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        return _answer(request, Project.objects.filter(pk=self.project.pk))


class AllInsights(APIView):
    @extend_schema(
        summary="Read the figures of all your projects",
        parameters=[PeriodSerializer],
        responses=InsightsSerializer,
    )
    def get(self, request: Request) -> Response:
        return _answer(request, real_projects(acting_user(request)))


def _answer(request: Request, projects: QuerySet[Project]) -> Response:
    days = validated(PeriodSerializer, request.query_params)["days"]
    return Response(InsightsSerializer(figures_for(projects, days)).data)
