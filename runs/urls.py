from django.urls import URLPattern, URLResolver, include, path

from runs.agents.tool_servers import urls as tool_servers
from runs.checks.trials import urls as trials
from runs.guardrails import urls as guardrails
from runs.intake.automation import urls as automation
from runs.intake.board import urls as board
from runs.intake.search import urls as search
from runs.ops.callbacks import urls as callbacks
from runs.ops.health import urls as health
from runs.ops.insights import urls as insights
from runs.ops.notifications import urls as notifications
from runs.web.api import urls as api
from runs.web.diff import urls as diff
from runs.web.pages import controls, forks, listing, views
from runs.web.reverting import views as reverting
from runs.web.review import urls as review
from runs.web.starting import urls as starting

run_patterns = [
    path("", views.run_detail, name="detail"),
    path("steps/<int:step_id>/", views.step_log, name="step"),
    path("steps/<int:step_id>/before/<int:before>/", views.step_log, name="step"),
    path("steps/<int:step_id>/fork/", forks.fork, name="fork"),
    path("compare/<uuid:other_id>/", forks.compare, name="compare"),
    *diff.urlpatterns,
    path("previews/<int:preview_id>.png", views.screenshot, name="screenshot"),
    *review.urlpatterns,
    path("cancel/", controls.cancel, name="cancel"),
    path("retry/", controls.retry, name="retry"),
    path("revert/", reverting.revert, name="revert"),
    path("follow-up/", controls.follow_up, name="follow_up"),
    path("steer/", controls.steer, name="steer"),
    path("requests/<uuid:request_id>/outcome/", controls.outcome, name="outcome"),
    path("requests/<uuid:request_id>/answer/", controls.answer, name="answer"),
    path("requests/<uuid:request_id>/decide/", controls.decide, name="decide"),
    path("requests/<uuid:request_id>/carry-on/", controls.carry_on, name="carry_on"),
    path("requests/<uuid:request_id>/raise/", controls.raise_budget, name="raise_budget"),
]

page_patterns: list[URLPattern | URLResolver] = [
    path("projects/<uuid:project_id>/", listing.run_list, name="list"),
    path(
        "projects/<uuid:project_id>/team/members/<str:name>/capabilities/",
        listing.capabilities,
        name="capabilities",
    ),
    path("runs/<uuid:run_id>/", include(run_patterns)),
    *starting.urlpatterns,
]

urlpatterns = [
    path("", include((page_patterns, "runs"))),
    path("", include(board)),
    path("", include(insights)),
    path("", include(health)),
    path("", include(notifications)),
    path("", include(search)),
    path("projects/<uuid:project_id>/settings/", include(trials)),
    path("projects/<uuid:project_id>/settings/", include(callbacks)),
    path("projects/<uuid:project_id>/settings/", include(guardrails)),
    path("projects/<uuid:project_id>/settings/unattended/", include(automation)),
    path("projects/<uuid:project_id>/settings/mcp/", include(tool_servers)),
]

api_urlpatterns: list[URLPattern | URLResolver] = [
    *api.api_urlpatterns,
    *automation.api_urlpatterns,
    *board.api_urlpatterns,
    *callbacks.api_urlpatterns,
    *guardrails.api_urlpatterns,
    *health.api_urlpatterns,
    *insights.api_urlpatterns,
    *notifications.api_urlpatterns,
    *search.api_urlpatterns,
    *starting.api_urlpatterns,
    *tool_servers.api_urlpatterns,
    *trials.api_urlpatterns,
]
