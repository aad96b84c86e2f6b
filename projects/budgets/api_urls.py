from django.urls import path

from projects.budgets import api

urlpatterns = [
    path("projects/<uuid:project_id>/budget", api.project_budget),
    path("projects/<uuid:project_id>/budget/raise", api.raise_for_project),
    path("site/budget", api.site_budgets),
    path("site/budget/raise", api.raise_for_site),
    path("site/settings/budget", api.SiteLimits.as_view()),
]
