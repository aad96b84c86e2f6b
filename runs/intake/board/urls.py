from django.urls import URLPattern, URLResolver, include, path

from runs.intake.board import api, views
from runs.intake.board.models import Task

app_name = "board"

board_patterns = [
    path("", views.board, name="board"),
    path("archived/", views.archived, name="archived"),
    path("ready-all/", views.ready_all, {"source": Task.State.BACKLOG}, name="ready_all"),
    path("ready-again/", views.ready_all, {"source": Task.State.BLOCKED}, name="ready_again"),
    path("columns/<slug:stage>/archive/", views.archive_column, name="archive_column"),
    path("tasks/new/", views.new_task, name="new_task"),
    path("tasks/<uuid:task_id>/", views.task_detail, name="task"),
    path("tasks/<uuid:task_id>/move/", views.move_task, name="move_task"),
    path("tasks/<uuid:task_id>/stop-waiting/", views.stop_waiting, name="stop_waiting"),
    path("tasks/<uuid:task_id>/archive/", views.archive_task, name="archive_task"),
    path("tasks/<uuid:task_id>/restore/", views.restore_task, name="restore_task"),
    path("tasks/<uuid:task_id>/delete/", views.delete_task, name="delete_task"),
    path("runs/<uuid:run_id>/archive/", views.archive_run, name="archive_run"),
    path("runs/<uuid:run_id>/retry/", views.retry, name="retry"),
]

urlpatterns = [
    path("needs-you/", views.needs_you, name="needs_you"),
    path("projects/<uuid:project_id>/board/", include(board_patterns)),
    path("projects/<uuid:project_id>/settings/pickup/", views.pickup_settings, name="settings"),
]

project_api_patterns = [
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

api_urlpatterns: list[URLPattern | URLResolver] = [
    path("projects/<uuid:project_id>/", include(project_api_patterns)),
    path("runs/<uuid:run_id>/archive", api.ArchiveRun.as_view()),
]
