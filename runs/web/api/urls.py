from django.urls import URLPattern, URLResolver, include, path

from runs.web.api import (
    answers,
    attempts,
    capabilities,
    coordinator,
    events,
    files,
    forks,
    revisions,
    runs,
    usage,
    workspace,
)
from runs.web.reverting.api import Revert
from runs.web.review import urls as review

_of_a_run = [
    path("cancel", runs.Cancel.as_view()),
    path("revert", Revert.as_view()),
    path("retry", runs.Retry.as_view()),
    path("follow-up", forks.FollowUp.as_view()),
    path("fork", forks.Fork.as_view()),
    path("compare/<uuid:other_id>", forks.Compare.as_view()),
    path("review", answers.Review.as_view()),
    path("request-changes", answers.RequestChanges.as_view()),
    path("questions/<uuid:request_id>/answer", answers.Answer.as_view()),
    path("tool-approvals", answers.ToolApproval.as_view(), {"approved": True}),
    path("tool-denials", answers.ToolApproval.as_view(), {"approved": False}),
    *review.api_urlpatterns,
    path("continue", answers.Continue.as_view()),
    path("usage", usage.RunUsage.as_view()),
    path("budget", answers.RunBudget.as_view()),
    path("budget/raise", answers.RaiseForRun.as_view()),
    path("outcome-spec", coordinator.OutcomeSpec.as_view()),
    path("outcome-spec/confirm", coordinator.Confirm.as_view()),
    path("outcome-spec/revise", coordinator.Revise.as_view()),
    path("work-plan", coordinator.LatestPlan.as_view()),
    path("children", coordinator.Children.as_view()),
    path("attempts", attempts.AttemptList.as_view()),
    path("steer", coordinator.Steer.as_view()),
    path("assembly/review", answers.Review.as_view()),
    path("assembly/files", files.FileList.as_view()),
    path("output-revisions", revisions.RevisionList.as_view()),
    path("output-revisions/<uuid:revision_id>", revisions.RevisionDetail.as_view()),
    path("output-revisions/<uuid:revision_id>/files/<path:path>", revisions.RevisionFile.as_view()),
    path(
        "output-revisions/<uuid:revision_id>/compare/<uuid:other_id>", revisions.Compare.as_view()
    ),
    path("preview", files.PreviewDetail.as_view()),
    path("events", events.EventList.as_view()),
    path("stream", events.EventStream.as_view()),
    path("files", files.FileList.as_view()),
    path("files/<path:path>", files.FileDetail.as_view()),
]

api_urlpatterns: list[URLPattern | URLResolver] = [
    path("projects/<uuid:project_id>/orchestrations", coordinator.Orchestrate.as_view()),
    path("projects/<uuid:project_id>/workspace", workspace.FolderDetail.as_view()),
    path("projects/<uuid:project_id>/workspace/refs", workspace.RefList.as_view()),
    path("projects/<uuid:project_id>/workspace/files/<path:path>", workspace.FileDetail.as_view()),
    path(
        "projects/<uuid:project_id>/team/members/<str:name>/capabilities",
        capabilities.MemberCapabilities.as_view(),
    ),
    path("runs/<uuid:run_id>", runs.RunDetail.as_view()),
    path("runs/<uuid:run_id>/", include(_of_a_run)),
]
