from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.people.project_view import ProjectView
from projects.web.rest.bodies import validated
from runs import actions
from runs.models import Run
from runs.web.api import serializers
from runs.web.filters import RunQuery, filters_in
from runs.web.starting.serializers import StartSerializer, given_in, unknown_fields


@extend_schema_view(
    get=extend_schema(summary="List a project's runs, without children", parameters=[RunQuery])
)
class ProjectRuns(ProjectView, ListAPIView[Run]):
    write_role = Role.CONTRIBUTOR
    serializer_class = serializers.RunSummarySerializer

    def get_queryset(self) -> QuerySet[Run]:
        return filters_in(self.request.query_params).narrow(self.project.runs.roots())

    @extend_schema(
        summary="Start a run of a workflow as it is drawn",
        request=StartSerializer,
        responses={201: serializers.StartedRunSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        body = validated(StartSerializer, request.data)
        given = given_in(body)
        warnings = unknown_fields(StartSerializer, request.data)
        warnings += actions.start_warnings(self.project, given)
        run = actions.start_run(
            self.user,
            self.project,
            body["task"],
            body["workflow_id"],
            inputs=body["inputs"],
            model=body["model"],
            given=given,
        )
        return Response({"run_id": run.pk, "status": run.status, "warnings": warnings}, status=201)
