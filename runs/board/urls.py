from django.urls import include, path

from runs.board import views
from runs.board.models import Task

app_name = "board"

board_patterns = [
    path("", views.board, name="board"),
    path("archived/", views.archived, name="archived"),
    path("ready-all/", views.ready_all, {"source": Task.State.BACKLOG}, name="ready_all"),
    path("ready-again/", views.ready_all, {"source": Task.State.BLOCKED}, name="ready_again"),
    path("run-now/", views.run_now, name="run_now"),
    path("columns/<slug:stage>/archive/", views.archive_column, name="archive_column"),
    path("tasks/new/", views.new_task, name="new_task"),
    path("tasks/<uuid:task_id>/", views.task_detail, name="task"),
    path("tasks/<uuid:task_id>/move/", views.move_task, name="move_task"),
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
