from django.urls import include, path

from runs.api import (
    answers,
    budgets,
    coordinator,
    events,
    files,
    follow_ups,
    forks,
    revisions,
    runs,
    workspace,
)
from runs.api.capabilities import capabilities
from runs.api.previews import preview

_of_a_run = [
    path("cancel", runs.cancel),
    path("retry", runs.retry),
    path("follow-up", follow_ups.follow_up),
    path("fork", forks.fork),
    path("compare/<uuid:other_id>", forks.compare),
    path("review", answers.review),
    path("request-changes", answers.request_changes),
    path("questions/<uuid:request_id>/answer", answers.answer),
    path("tool-approvals", answers.tool_approval, {"approved": True}),
    path("tool-denials", answers.tool_approval, {"approved": False}),
    path("continue", answers.carry_on),
    path("budget", budgets.budget),
    path("budget/raise", budgets.add),
    path("outcome-spec", coordinator.outcome_spec),
    path("outcome-spec/confirm", coordinator.confirm),
    path("outcome-spec/revise", coordinator.revise),
    path("work-plan", coordinator.work_plan),
    path("children", coordinator.children),
    path("steer", coordinator.steer),
    path("assembly/review", answers.review),
    path("assembly/files", files.listing),
    path("output-revisions", revisions.listing),
    path("output-revisions/<uuid:revision_id>", revisions.detail),
    path("output-revisions/<uuid:revision_id>/files/<path:path>", revisions.file),
    path("output-revisions/<uuid:revision_id>/compare/<uuid:other_id>", revisions.compare),
    path("preview", preview),
    path("events", events.listing),
    path("stream", events.stream),
    path("files", files.listing),
    path("files/<path:path>", files.file),
]

urlpatterns = [
    path("projects/<uuid:project_id>/runs", runs.ProjectRuns.as_view()),
    path("projects/<uuid:project_id>/orchestrations", coordinator.orchestrate),
    path("projects/<uuid:project_id>/workspace", workspace.folder),
    path("projects/<uuid:project_id>/workspace/refs", workspace.refs),
    path("projects/<uuid:project_id>/workspace/files/<path:path>", workspace.file),
    path("projects/<uuid:project_id>/team/members/<str:name>/capabilities", capabilities),
    path("runs/<uuid:run_id>", runs.detail),
    path("runs/<uuid:run_id>/", include(_of_a_run)),
]
