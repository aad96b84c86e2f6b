from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import status
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Project
from projects.people.project_view import ProjectView
from projects.refusals import Refusal
from projects.web.rest.bodies import validated
from runs.intake.board import actions, serializers
from runs.intake.board.access import get_task
from runs.intake.board.columns import Column, Stage, read_board
from runs.intake.board.models import Board, Task
from runs.intake.board.serializers import PickupSettingsSerializer, TaskSerializer
from runs.web.access import RunView
from runs.web.filters import BoardQuery, Filters, filters_in

# The order that clients expect. The page has its own.
COLUMN_ORDER = (
    Stage.BACKLOG,
    Stage.READY,
    Stage.PROBLEMS,
    Stage.HUMAN_REVIEW,
    Stage.ACTIVE,
    Stage.DONE,
)


class BoardDetail(ProjectView):
    @extend_schema(
        summary="Read the board", parameters=[BoardQuery], responses=serializers.BoardSerializer
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        columns = _columns(self.project, filters_in(request.query_params, BoardQuery))
        body = {"project_id": project_id, "columns": columns}
        return Response(serializers.BoardSerializer(body).data)


class WorkflowStages(ProjectView):
    @extend_schema(summary="List the board's stages", responses=serializers.StagesSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        """The board's columns, and by themselves the stages that a run passes through."""
        columns = _columns(self.project)
        stages = [column for column in columns if not column.is_intake]
        return Response(serializers.StagesSerializer({"stages": stages, "columns": columns}).data)


@extend_schema_view(
    get=extend_schema(summary="List tasks", parameters=[serializers.TaskQuerySerializer])
)
class Tasks(ProjectView, ListAPIView[Task]):
    serializer_class = TaskSerializer

    def get_queryset(self) -> QuerySet[Task]:
        wanted = validated(serializers.TaskQuerySerializer, self.request.query_params)
        tasks = self.project.tasks.filter(archived_at__isnull=not wanted.pop("archived"), **wanted)
        return tasks.order_by("state", "rank", "created_at")

    @extend_schema(
        summary="Capture a task",
        request=serializers.CaptureSerializer,
        responses={200: TaskSerializer, 201: TaskSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        """201 for a new task, 200 for the one that already has this external id."""
        body = validated(serializers.CaptureSerializer, request.data)
        task, is_new = actions.capture_task(self.user, self.project, **body)
        code = status.HTTP_201_CREATED if is_new else status.HTTP_200_OK
        return Response(TaskSerializer(task).data, code)


class TaskView(ProjectView):
    serializer_class = TaskSerializer
    task: Task

    def find_project(self) -> Project:
        self.task = get_task(self.user, self.kwargs["project_id"], self.kwargs["task_id"])
        return self.task.project


class TaskDetail(TaskView):
    @extend_schema(summary="Read a task")
    def get(self, request: Request, project_id: UUID, task_id: UUID) -> Response:
        return Response(TaskSerializer(self.task).data)

    @extend_schema(summary="Edit a task", request=serializers.TaskEditSerializer)
    def patch(self, request: Request, project_id: UUID, task_id: UUID) -> Response:
        body = validated(serializers.TaskEditSerializer, request.data)
        actions.edit_task(self.user, self.task, **body)
        return Response(TaskSerializer(self.task).data)

    @extend_schema(summary="Delete a task", responses={204: None})
    def delete(self, request: Request, project_id: UUID, task_id: UUID) -> Response:
        actions.delete_task(self.user, self.task)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Move(TaskView):
    @extend_schema(summary="Move a task to this column", request=serializers.MoveSerializer)
    def post(self, request: Request, project_id: UUID, task_id: UUID, state: str) -> Response:
        body = validated(serializers.MoveSerializer, request.data)
        actions.move_task(self.user, self.task, state, body["target_index"])
        return Response(TaskSerializer(self.task).data)


class Reorder(TaskView):
    @extend_schema(summary="Move a task within its column", request=serializers.ReorderSerializer)
    def post(self, request: Request, project_id: UUID, task_id: UUID) -> Response:
        body = validated(serializers.ReorderSerializer, request.data)
        actions.reorder_task(self.user, self.task, body["target_index"])
        return Response(TaskSerializer(self.task).data)


class Archive(TaskView):
    @extend_schema(summary="Archive a task")
    def post(self, request: Request, project_id: UUID, task_id: UUID) -> Response:
        actions.archive_task(self.user, self.task)
        return Response(TaskSerializer(self.task).data)


class WorkflowOverride(TaskView):
    @extend_schema(summary="Choose a task's workflow", request=serializers.OverrideSerializer)
    def put(self, request: Request, project_id: UUID, task_id: UUID) -> Response:
        body = validated(serializers.OverrideSerializer, request.data)
        actions.edit_task(self.user, self.task, **body)
        return Response(TaskSerializer(self.task).data)


class ReadyAll(ProjectView):
    @extend_schema(summary="Move the whole backlog to Ready", responses=serializers.MovedSerializer)
    def post(self, request: Request, project_id: UUID) -> Response:
        moved = actions.send_all_to_ready(self.user, self.project)
        return Response(serializers.MovedSerializer({"moved": moved}).data)


class PickupSettings(ProjectView):
    serializer_class = PickupSettingsSerializer

    @extend_schema(summary="Read how tasks are picked up")
    def get(self, request: Request, project_id: UUID) -> Response:
        """A setting that the body leaves out keeps its value."""
        return Response(PickupSettingsSerializer(Board.of(self.project)).data)

    @extend_schema(summary="Change how tasks are picked up", request=PickupSettingsSerializer)
    def put(self, request: Request, project_id: UUID) -> Response:
        """A setting that the body leaves out keeps its value."""
        body = validated(PickupSettingsSerializer, request.data)
        actions.change_settings(self.user, self.project, **body)
        return self.get(request, project_id)


class RunNow(ProjectView):
    @extend_schema(
        summary="Queue a workflow as a Ready task",
        request=serializers.RunNowSerializer,
        responses={201: serializers.TaskIdSerializer},
    )
    def post(self, request: Request, project_id: UUID, workflow_id: str) -> Response:
        body = validated(serializers.RunNowSerializer, request.data)
        try:
            task = actions.run_now(self.user, self.project, workflow_id, **body)
        except Refusal as refusal:
            if refusal.code == "workflow_not_found":
                raise Http404 from None
            raise
        return Response(serializers.TaskIdSerializer(task).data, status.HTTP_201_CREATED)


class ArchiveRun(RunView):
    @extend_schema(summary="Take an ended run off the board", responses=serializers.RunIdSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        actions.archive_run(self.user, self.run)
        return Response(serializers.RunIdSerializer(self.run).data)


def _columns(project: Project, filters: Filters | None = None) -> list[Column]:
    columns = read_board(project, filters)
    return [columns[stage] for stage in COLUMN_ORDER]
