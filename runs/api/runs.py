"""Starting, reading, cancelling and retrying."""

from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.models import Role
from projects.rest.bodies import validated
from runs import actions
from runs.api import serializers
from runs.api.base import run_for
from runs.api.files import whole_diff
from runs.models import Run


@extend_schema_view(get=extend_schema(summary="List a project's runs, without children"))
class ProjectRuns(ListAPIView[Run]):
    serializer_class = serializers.RunSummarySerializer

    def get_queryset(self) -> QuerySet[Run]:
        return get_project(acting_user(self.request), self.kwargs["project_id"]).runs.roots()

    @extend_schema(
        summary="Start a run of a workflow as it is drawn",
        request=serializers.StartSerializer,
        responses={201: serializers.StartedRunSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.CONTRIBUTOR)
        body = validated(serializers.StartSerializer, request.data)
        warnings = actions.start_warnings(project)
        run = actions.start_run(
            user,
            project,
            body["task"],
            body["workflow_id"] or "",
            inputs=body["inputs"],
            model=body["model"],
        )
        return Response({"run_id": run.pk, "status": run.status, "warnings": warnings}, status=201)


@extend_schema(summary="Read a run", responses=serializers.RunWithDiffSerializer)
@api_view(["GET"])
def detail(request: Request, run_id: UUID) -> Response:
    run = run_for(request, run_id)
    return Response({**serializers.RunSerializer(run).data, **whole_diff(run)})


@extend_schema(summary="Cancel a run", responses=serializers.CancelledRunSerializer)
@api_view(["POST"])
def cancel(request: Request, run_id: UUID) -> Response:
    run = run_for(request, run_id)
    accepted = actions.cancel_run(acting_user(request), run)
    return Response(
        {
            "run_id": run.pk,
            "status": run.status,
            "cancelled": accepted,
            "already_terminal": not accepted,
        }
    )


@extend_schema(
    summary="Resume an ended run, or start it again",
    responses={200: serializers.RetriedRunSerializer, 201: serializers.RetriedRunSerializer},
)
@api_view(["POST"])
def retry(request: Request, run_id: UUID) -> Response:
    run = actions.retry_run(acting_user(request), run_for(request, run_id))
    resumed = run.pk == run_id
    return Response(
        {"run_id": run.pk, "retried_from": run_id, "status": run.status, "resumed": resumed},
        status=200 if resumed else 201,
    )
