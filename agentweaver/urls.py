from django.contrib import admin
from django.urls import include, path

from projects.accounts.urls import allauth_urlpatterns
from projects.urls import urlpatterns as project_urlpatterns
from workflows.blueprints.urls import new_project_urlpatterns

urlpatterns = [
    path("", include(([*project_urlpatterns, *new_project_urlpatterns], "projects"))),
    path("", include("workflows.blueprints.urls")),
    path("projects/<uuid:project_id>/generate/", include("workflows.generation.urls")),
    path("projects/<uuid:project_id>/drafts/", include("workflows.editor.urls")),
    path("projects/<uuid:project_id>/workflows/", include("workflows.urls")),
    path("projects/<uuid:project_id>/skills/", include("workflows.skills.urls")),
    path("api/", include("workflows.skills.api_urls")),
    path("", include("runs.urls")),
    path("", include("runs.board.urls")),
    path("", include("projects.audit.urls")),
    path("", include("runs.insights.urls")),
    path("api/", include("runs.insights.api_urls")),
    path("", include("runs.health.urls")),
    path("api/", include("runs.health.api_urls")),
    path("api/", include("agentweaver.monitoring.api_urls")),
    path("accounts/", include("projects.accounts.urls")),
    path("accounts/", include(allauth_urlpatterns)),
    path("accounts/", include("projects.sso.urls")),
    path("", include("projects.invitations.urls")),
    path("projects/<uuid:project_id>/settings/", include("projects.policies.urls")),
    path("projects/<uuid:project_id>/settings/", include("runs.trials.urls")),
    path("projects/<uuid:project_id>/", include("projects.squads.urls")),
    path("api/", include("projects.squads.api_urls")),
    path("api/", include("projects.policies.api_urls")),
    path("api/", include("runs.trials.api_urls")),
    path("api/", include("runs.api.urls")),
    path("api/", include("runs.board.api_urls")),
    path("api/", include("runs.automation.api_urls")),
    path("projects/<uuid:project_id>/settings/unattended/", include("runs.automation.urls")),
    path("", include("projects.github.urls")),
    path("api/", include("projects.github.api_urls")),
    path("projects/<uuid:project_id>/settings/", include("runs.callbacks.urls")),
    path("api/", include("runs.callbacks.api_urls")),
    path("projects/<uuid:project_id>/settings/", include("runs.guardrails.urls")),
    path("api/", include("runs.guardrails.api_urls")),
    path("projects/<uuid:project_id>/settings/mcp/", include("runs.tool_servers.urls")),
    path("api/", include("runs.tool_servers.api_urls")),
    path("", include("projects.budgets.urls")),
    path("api/", include("projects.budgets.api_urls")),
    path("models/", include("projects.providers.urls")),
    path("jobs/", include("projects.jobs.urls")),
    path("projects/<uuid:project_id>/memory/", include("memory.urls")),
    path("api/", include("memory.api_urls")),
    path("api/", include("projects.api_urls")),
    path("api/", include("workflows.api_urls")),
    path("api/", include("workflows.blueprints.api_urls")),
    path("openapi/", include("projects.openapi.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "projects.errors.bad_request"
handler403 = "projects.errors.forbidden"
handler404 = "projects.errors.not_found"
handler500 = "projects.errors.server_error"
