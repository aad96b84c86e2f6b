from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.utils import (
    extend_schema,
    extend_schema_view,
)
from rest_framework import status
from rest_framework.decorators import api_view
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.refusals import Refusal
from projects.rest.bodies import validated
from runs.api.base import run_for
from runs.board import actions, serializers
from runs.board.access import get_task
from runs.board.columns import Column, Stage, read_board
from runs.board.models import Board, Task
from runs.board.serializers import PickupSettingsSerializer, TaskSerializer

# The order that clients expect. The page has its own.
COLUMN_ORDER = (
    Stage.BACKLOG,
    Stage.READY,
    Stage.PROBLEMS,
    Stage.HUMAN_REVIEW,
    Stage.ACTIVE,
    Stage.DONE,
)


@extend_schema(summary="Read the board", responses=serializers.BoardSerializer)
@api_view(["GET"])
def board(request: Request, project_id: UUID) -> Response:
    body = {"project_id": project_id, "columns": _columns(request, project_id)}
    return Response(serializers.BoardSerializer(body).data)


@extend_schema(summary="List the board's stages", responses=serializers.StagesSerializer)
@api_view(["GET"])
def workflow_stages(request: Request, project_id: UUID) -> Response:
    """The board's columns, and by themselves the stages that a run passes through."""
    columns = _columns(request, project_id)
    stages = [column for column in columns if not column.is_intake]
    return Response(serializers.StagesSerializer({"stages": stages, "columns": columns}).data)


@extend_schema_view(
    get=extend_schema(summary="List tasks", parameters=[serializers.TaskQuerySerializer])
)
class Tasks(ListAPIView[Task]):
    serializer_class = TaskSerializer

    def get_queryset(self) -> QuerySet[Task]:
        project = get_project(acting_user(self.request), self.kwargs["project_id"])
        wanted = validated(serializers.TaskQuerySerializer, self.request.query_params)
        tasks = project.tasks.filter(archived_at__isnull=not wanted.pop("archived"), **wanted)
        return tasks.order_by("state", "rank", "created_at")

    @extend_schema(
        summary="Capture a task",
        request=serializers.CaptureSerializer,
        responses={200: TaskSerializer, 201: TaskSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        """201 for a new task, 200 for the one that already has this external id."""
        user = acting_user(request)
        project = get_project(user, project_id)
        body = validated(serializers.CaptureSerializer, request.data)
        task, is_new = actions.capture_task(user, project, **body)
        code = status.HTTP_201_CREATED if is_new else status.HTTP_200_OK
        return Response(TaskSerializer(task).data, code)


@extend_schema(methods=["GET"], summary="Read a task", responses=TaskSerializer)
@extend_schema(
    methods=["PATCH"],
    summary="Edit a task",
    request=serializers.TaskEditSerializer,
    responses=TaskSerializer,
)
@extend_schema(methods=["DELETE"], summary="Delete a task", responses={204: None})
@api_view(["GET", "PATCH", "DELETE"])
def task_detail(request: Request, project_id: UUID, task_id: UUID) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    if request.method == "DELETE":
        actions.delete_task(user, task)
        return Response(status=status.HTTP_204_NO_CONTENT)
    if request.method == "PATCH":
        actions.edit_task(user, task, **validated(serializers.TaskEditSerializer, request.data))
    return Response(TaskSerializer(task).data)


@extend_schema(
    summary="Move a task to this column",
    request=serializers.MoveSerializer,
    responses=TaskSerializer,
)
@api_view(["POST"])
def move(request: Request, project_id: UUID, task_id: UUID, state: str) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    body = validated(serializers.MoveSerializer, request.data)
    actions.move_task(user, task, state, body["target_index"])
    return Response(TaskSerializer(task).data)


@extend_schema(
    summary="Move a task within its column",
    request=serializers.ReorderSerializer,
    responses=TaskSerializer,
)
@api_view(["POST"])
def reorder(request: Request, project_id: UUID, task_id: UUID) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    body = validated(serializers.ReorderSerializer, request.data)
    actions.reorder_task(user, task, body["target_index"])
    return Response(TaskSerializer(task).data)


@extend_schema(summary="Archive a task", responses=TaskSerializer)
@api_view(["POST"])
def archive(request: Request, project_id: UUID, task_id: UUID) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    actions.archive_task(user, task)
    return Response(TaskSerializer(task).data)


@extend_schema(
    summary="Choose a task's workflow",
    request=serializers.OverrideSerializer,
    responses=TaskSerializer,
)
@api_view(["PUT"])
def workflow_override(request: Request, project_id: UUID, task_id: UUID) -> Response:
    user = acting_user(request)
    task = get_task(user, project_id, task_id)
    actions.edit_task(user, task, **validated(serializers.OverrideSerializer, request.data))
    return Response(TaskSerializer(task).data)


@extend_schema(summary="Move the whole backlog to Ready", responses=serializers.MovedSerializer)
@api_view(["POST"])
def ready_all(request: Request, project_id: UUID) -> Response:
    user = acting_user(request)
    moved = actions.send_all_to_ready(user, get_project(user, project_id))
    return Response(serializers.MovedSerializer({"moved": moved}).data)


@extend_schema(
    methods=["GET"], summary="Read how tasks are picked up", responses=PickupSettingsSerializer
)
@extend_schema(
    methods=["PUT"],
    summary="Change how tasks are picked up",
    request=PickupSettingsSerializer,
    responses=PickupSettingsSerializer,
)
@api_view(["GET", "PUT"])
def pickup_settings(request: Request, project_id: UUID) -> Response:
    """A setting that the body leaves out keeps its value."""
    user = acting_user(request)
    project = get_project(user, project_id)
    if request.method == "PUT":
        actions.change_settings(user, project, **validated(PickupSettingsSerializer, request.data))
    return Response(PickupSettingsSerializer(Board.of(project)).data)


@extend_schema(
    summary="Queue a workflow as a Ready task",
    request=serializers.RunNowSerializer,
    responses={201: serializers.TaskIdSerializer},
)
@api_view(["POST"])
def run_now(request: Request, project_id: UUID, workflow_id: str) -> Response:
    user = acting_user(request)
    project = get_project(user, project_id)
    body = validated(serializers.RunNowSerializer, request.data)
    try:
        task = actions.run_now(user, project, workflow_id, **body)
    except Refusal as refusal:
        if refusal.code == "workflow_not_found":
            raise Http404 from None
        raise
    return Response(serializers.TaskIdSerializer(task).data, status.HTTP_201_CREATED)


@extend_schema(summary="Take an ended run off the board", responses=serializers.RunIdSerializer)
@api_view(["POST"])
def archive_run(request: Request, run_id: UUID) -> Response:
    run = run_for(request, run_id)
    actions.archive_run(acting_user(request), run)
    return Response(serializers.RunIdSerializer(run).data)


def _columns(request: Request, project_id: UUID) -> list[Column]:
    columns = read_board(get_project(acting_user(request), project_id))
    return [columns[stage] for stage in COLUMN_ORDER]
