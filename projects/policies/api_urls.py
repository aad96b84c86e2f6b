from django.urls import include, path

from projects.policies import api

_of_project = [
    path("settings", api.SettingsFile.as_view()),
    path("settings/confirm", api.Confirm.as_view()),
    path("settings/proposal", api.Proposal.as_view()),
    path("settings/commands", api.Commands.as_view()),
    path("settings/budget", api.Budget.as_view()),
    path("sandbox-policy", api.SandboxPolicy.as_view()),
    path("review-policy", api.ReviewPolicy.as_view()),
    path("host-access", api.HostAccess.as_view()),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(_of_project))]
