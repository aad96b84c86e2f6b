from django.urls import path

from projects.budgets import api

urlpatterns = [
    path("projects/<uuid:project_id>/budget", api.ProjectBudget.as_view()),
    path("projects/<uuid:project_id>/budget/raise", api.RaiseForProject.as_view()),
    path("site/budget", api.SiteBudgets.as_view()),
    path("site/budget/raise", api.RaiseForSite.as_view()),
    path("site/settings/budget", api.SiteLimits.as_view()),
]
