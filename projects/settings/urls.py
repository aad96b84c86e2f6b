from django.urls import include, path

from projects.settings import api, views

app_name = "policies"

urlpatterns = [
    path("sandbox/", views.sandbox, name="sandbox"),
    path("host-access/", views.host, name="host"),
    path("web/", views.web, name="web"),
    path("review/", views.review, name="review"),
    path("confirm/", views.confirm, name="confirm"),
]

project_api_patterns = [
    path("settings", api.SettingsFile.as_view()),
    path("settings/confirm", api.Confirm.as_view()),
    path("settings/proposal", api.Proposal.as_view()),
    path("settings/commands", api.Commands.as_view()),
    path("settings/budget", api.Budget.as_view()),
    path("sandbox-policy", api.SandboxPolicy.as_view()),
    path("web-policy", api.WebPolicy.as_view()),
    path("review-policy", api.ReviewPolicy.as_view()),
    path("host-access", api.HostAccess.as_view()),
]

api_urlpatterns = [path("projects/<uuid:project_id>/", include(project_api_patterns))]
