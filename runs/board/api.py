from uuid import UUID

from django.http import Http404
from rest_framework import status
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.refusals import Refusal
from projects.rest import validated
from runs.api.base import run_for
from runs.board import actions, serializers
from runs.board.access import get_task
from runs.board.columns import Stage, read_board
from runs.board.models import Board
from runs.board.serializers import SettingsSerializer, TaskSerializer

# The order that clients expect. The page has its own.
COLUMN_ORDER = (
    Stage.BACKLOG,
    Stage.READY,
    Stage.PROBLEMS,
    Stage.HUMAN_REVIEW,
    Stage.ACTIVE,
    Stage.DONE,
)


@api_view(["GET"])
def board(request: Request, project_id: UUID) -> Response:
    return Response({"project_id": project_id, "columns": _describe_columns(request, project_id)})


@api_view(["GET"])
def workflow_stages(request: Request, project_id: UUID) -> Response:
    """The board's columns, and by themselves the stages that a run passes through."""
    columns = _describe_columns(request, project_id)
    stages = [
        {"id": column["id"], "label": column["label"]}
        for column in columns
        if column["kind"] == "workflow"
    ]
    return Response({"available": True, "stages": stages, "columns": columns})


@api_view(["POST"])
def capture(request: Request, project_id: UUID) -> Response:
    """201 for a new task, 200 for the one that already has this external id."""
    user = acting_user(request)
    project = get_project(user, project_id)
    body = validated(serializers.CaptureSerializer, request.data)
    task, is_new = actions.capture_task(user, project, **body)
    code = status.HTTP_201_CREATED if is_new else status.HTTP_200_OK
    return Response(TaskSerializer(task).data, code)


@api_view(["GET", "PATCH", "DELETE"])
def task_detail(request: Request, project_id: UUID, task_id: UUID) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    if request.method == "DELETE":
        actions.delete_task(user, task)
        return Response(status=status.HTTP_204_NO_CONTENT)
    if request.method == "PATCH":
        actions.edit_task(user, task, **validated(serializers.EditSerializer, request.data))
    return Response(TaskSerializer(task).data)


@api_view(["POST"])
def move(request: Request, project_id: UUID, task_id: UUID, state: str) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    body = validated(serializers.MoveSerializer, request.data)
    actions.move_task(user, task, state, body["target_index"])
    return Response(TaskSerializer(task).data)


@api_view(["POST"])
def reorder(request: Request, project_id: UUID, task_id: UUID) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    body = validated(serializers.ReorderSerializer, request.data)
    actions.reorder_task(user, task, body["target_index"])
    return Response(TaskSerializer(task).data)


@api_view(["POST"])
def archive(request: Request, project_id: UUID, task_id: UUID) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    actions.archive_task(user, task)
    return Response(TaskSerializer(task).data)


@api_view(["PUT"])
def workflow_override(request: Request, project_id: UUID, task_id: UUID) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    actions.edit_task(user, task, **validated(serializers.OverrideSerializer, request.data))
    return Response(TaskSerializer(task).data)


@api_view(["POST"])
def ready_all(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    return Response({"moved": actions.send_all_to_ready(user, get_project(user, project_id))})


@api_view(["GET", "PUT"])
def pickup_settings(request: Request, project_id: UUID) -> Response:
    """A setting that the body leaves out keeps its value."""
    user = acting_user(request)
    project = get_project(user, project_id)
    if request.method == "PUT":
        actions.change_settings(user, project, **validated(SettingsSerializer, request.data))
    return Response(SettingsSerializer(Board.of(project)).data)


@api_view(["POST"])
def run_now(request: Request, project_id: UUID, workflow_id: str) -> Response:
    user = acting_user(request)
    try:
        task = actions.run_now(user, get_project(user, project_id), workflow_id)
    except Refusal as refusal:
        if refusal.code == "workflow_not_found":
            raise Http404 from None
        raise
    return Response({"task_id": task.pk}, status.HTTP_201_CREATED)


@api_view(["POST"])
def archive_run(request: Request, run_id: UUID) -> Response:
    actions.archive_run(acting_user(request), run_for(request, run_id))
    return Response({"run_id": run_id})


def _describe_columns(request: Request, project_id: UUID) -> list[dict[str, object]]:
    columns = read_board(get_project(acting_user(request), project_id))
    return [serializers.describe_column(columns[stage]) for stage in COLUMN_ORDER]
