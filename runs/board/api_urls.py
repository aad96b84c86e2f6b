from django.urls import include, path

from runs.board import api
from runs.board.models import Task

project_patterns = [
    path("board", api.board),
    path("workflow-stages", api.workflow_stages),
    path("workflows/<str:workflow_id>/run", api.run_now),
    path("backlog/settings", api.pickup_settings),
    path("backlog/ready-all", api.ready_all),
    path("backlog/tasks", api.Tasks.as_view()),
    path("backlog/tasks/<uuid:task_id>", api.task_detail),
    path("backlog/tasks/<uuid:task_id>/ready", api.move, {"state": Task.State.READY}),
    path("backlog/tasks/<uuid:task_id>/backlog", api.move, {"state": Task.State.BACKLOG}),
    path("backlog/tasks/<uuid:task_id>/reorder", api.reorder),
    path("backlog/tasks/<uuid:task_id>/archive", api.archive),
    path("backlog/tasks/<uuid:task_id>/workflow-override", api.workflow_override),
]

urlpatterns = [
    path("projects/<uuid:project_id>/", include(project_patterns)),
    path("runs/<uuid:run_id>/archive", api.archive_run),
]
