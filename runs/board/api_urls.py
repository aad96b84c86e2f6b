from django.urls import include, path

from runs.board import api
from runs.board.models import Task

project_patterns = [
    path("board", api.BoardDetail.as_view()),
    path("workflow-stages", api.WorkflowStages.as_view()),
    path("workflows/<str:workflow_id>/run", api.RunNow.as_view()),
    path("backlog/settings", api.PickupSettings.as_view()),
    path("backlog/ready-all", api.ReadyAll.as_view()),
    path("backlog/tasks", api.Tasks.as_view()),
    path("backlog/tasks/<uuid:task_id>", api.TaskDetail.as_view()),
    path("backlog/tasks/<uuid:task_id>/ready", api.Move.as_view(), {"state": Task.State.READY}),
    path("backlog/tasks/<uuid:task_id>/backlog", api.Move.as_view(), {"state": Task.State.BACKLOG}),
    path("backlog/tasks/<uuid:task_id>/reorder", api.Reorder.as_view()),
    path("backlog/tasks/<uuid:task_id>/archive", api.Archive.as_view()),
    path("backlog/tasks/<uuid:task_id>/workflow-override", api.WorkflowOverride.as_view()),
]

urlpatterns = [
    path("projects/<uuid:project_id>/", include(project_patterns)),
    path("runs/<uuid:run_id>/archive", api.ArchiveRun.as_view()),
]
