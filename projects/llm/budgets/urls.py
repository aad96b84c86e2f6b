from django.urls import path

from projects.llm.budgets import api, views

app_name = "budgets"

urlpatterns = [
    path("budget/", views.site_budget, name="site"),
    path("budget/<slug:scope>/raise/", views.raise_for_site, name="raise_for_site"),
    path("projects/<uuid:project_id>/settings/budget/", views.project_budget, name="project"),
    path(
        "projects/<uuid:project_id>/settings/budget/raise/",
        views.raise_for_project,
        name="raise_for_project",
    ),
]

api_urlpatterns = [
    path("projects/<uuid:project_id>/budget", api.ProjectBudget.as_view()),
    path("projects/<uuid:project_id>/budget/raise", api.RaiseForProject.as_view()),
    path("site/budget", api.SiteBudgets.as_view()),
    path("site/budget/raise", api.RaiseForSite.as_view()),
    path("site/settings/budget", api.SiteLimits.as_view()),
]
