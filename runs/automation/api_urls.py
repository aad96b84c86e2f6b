from django.urls import include, path

from runs.automation import api, receiving

project_patterns = [
    path("automation/status", api.Status.as_view()),
    path("automation/activate", api.Activate.as_view()),
    path("automation/deactivate", api.Deactivate.as_view()),
    path("automation/confirm", api.Confirm.as_view()),
    path("automation/settings", api.Settings.as_view()),
    path("automation/firings", api.Firings.as_view()),
    path("automation/test", api.Trial.as_view()),
    path("workflow-events", api.WorkflowEvents.as_view()),
    path("workflows/<str:key>/webhook", api.WorkflowWebhook.as_view()),
]

urlpatterns = [
    path("github/webhooks/repo-app", receiving.GitHubWebhook.as_view()),
    path("webhooks/github", receiving.GitHubWebhook.as_view(), name="github_webhook"),
    path("webhooks/<uuid:webhook_id>", receiving.WorkflowWebhook.as_view()),
    path("projects/<uuid:project_id>/", include(project_patterns)),
]
