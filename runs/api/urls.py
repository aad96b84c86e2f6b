from django.urls import include, path

from runs.api import answers, events, files, runs

_of_a_run = [
    path("cancel", runs.cancel),
    path("retry", runs.retry),
    path("review", answers.review),
    path("request-changes", answers.request_changes),
    path("questions/<uuid:request_id>/answer", answers.answer),
    path("tool-approvals", answers.tool_approval, {"approved": True}),
    path("tool-denials", answers.tool_approval, {"approved": False}),
    path("continue", answers.carry_on),
    path("events", events.listing),
    path("stream", events.stream),
    path("files", files.listing),
    path("files/<path:path>", files.file),
]

urlpatterns = [
    path("projects/<uuid:project_id>/runs", runs.ProjectRuns.as_view()),
    path("runs/<uuid:run_id>", runs.detail),
    path("runs/<uuid:run_id>/", include(_of_a_run)),
]
