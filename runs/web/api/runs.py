"""Starting, reading, cancelling and retrying."""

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
from runs.web.access import RunView
from runs.web.api import serializers
from runs.web.api.files import whole_diff


@extend_schema_view(get=extend_schema(summary="List a project's runs, without children"))
class ProjectRuns(ProjectView, ListAPIView[Run]):
    write_role = Role.CONTRIBUTOR
    serializer_class = serializers.RunSummarySerializer

    def get_queryset(self) -> QuerySet[Run]:
        return self.project.runs.roots()

    @extend_schema(
        summary="Start a run of a workflow as it is drawn",
        request=serializers.StartSerializer,
        responses={201: serializers.StartedRunSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        body = validated(serializers.StartSerializer, request.data)
        warnings = actions.start_warnings(self.project)
        run = actions.start_run(
            self.user,
            self.project,
            body["task"],
            body["workflow_id"],
            inputs=body["inputs"],
            model=body["model"],
        )
        return Response({"run_id": run.pk, "status": run.status, "warnings": warnings}, status=201)


class RunDetail(RunView):
    @extend_schema(summary="Read a run", responses=serializers.RunWithDiffSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        return Response({**serializers.RunSerializer(self.run).data, **whole_diff(self.run)})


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
