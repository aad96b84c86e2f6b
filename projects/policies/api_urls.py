from django.urls import include, path

from projects.policies import api

_of_project = [
    path("settings", api.SettingsFileView.as_view()),
    path("settings/confirm", api.ConfirmationView.as_view()),
    path("settings/proposal", api.ProposalView.as_view()),
    path("settings/commands", api.CommandsView.as_view()),
    path("settings/budget", api.BudgetView.as_view()),
    path("sandbox-policy", api.SandboxPolicyView.as_view()),
    path("review-policy", api.ReviewPolicyView.as_view()),
    path("host-access", api.HostAccessView.as_view()),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(_of_project))]
