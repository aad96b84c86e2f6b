"""Starting, reading, cancelling and retrying."""

from uuid import UUID

from django.db.models import QuerySet
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.models import Role
from projects.rest import validated
from runs import actions
from runs.api.base import run_for
from runs.api.files import whole_diff
from runs.api.serializers import RunSerializer, RunSummarySerializer, StartSerializer
from runs.models import Run


class ProjectRuns(ListAPIView[Run]):
    serializer_class = RunSummarySerializer

    def get_queryset(self) -> QuerySet[Run]:
        return get_project(acting_user(self.request), self.kwargs["project_id"]).runs.roots()

    def post(self, request: Request, project_id: UUID) -> Response:
        user = acting_user(request)
        project = get_project(user, project_id, Role.CONTRIBUTOR)
        body = validated(StartSerializer, request.data)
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


@api_view(["GET"])
def detail(request: Request, run_id: UUID) -> Response:
    run = run_for(request, run_id)
    return Response({**RunSerializer(run).data, **whole_diff(run)})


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


@api_view(["POST"])
def retry(request: Request, run_id: UUID) -> Response:
    run = actions.retry_run(acting_user(request), run_for(request, run_id))
    resumed = run.pk == run_id
    return Response(
        {"run_id": run.pk, "retried_from": run_id, "status": run.status, "resumed": resumed},
        status=200 if resumed else 201,
    )
