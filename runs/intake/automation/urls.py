from django.urls import URLPattern, URLResolver, include, path

from runs.intake.automation import api, receiving, views

app_name = "automation"

urlpatterns = [
    path("", views.unattended, name="unattended"),
    path("activate/", views.activate, name="activate"),
    path("deactivate/", views.deactivate, name="deactivate"),
    path("confirm/", views.confirm, name="confirm"),
    path("comments/", views.comment_policy, name="comment_policy"),
    path("webhook/delete/", views.delete_webhook, name="delete_webhook"),
    path("log/", views.log, name="log"),
    path("test/", views.trial, name="trial"),
]

project_api_patterns = [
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

api_urlpatterns: list[URLPattern | URLResolver] = [
    path("github/webhooks/repo-app", receiving.GitHubWebhook.as_view()),
    path("webhooks/github", receiving.GitHubWebhook.as_view(), name="github_webhook"),
    path("webhooks/<uuid:webhook_id>", receiving.WorkflowWebhook.as_view()),
    path("projects/<uuid:project_id>/", include(project_api_patterns)),
]
