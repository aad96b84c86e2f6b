from django.urls import path

from projects.budgets import views

app_name = "budgets"

urlpatterns = [
    path("budget/", views.site_budget, name="site"),
    path("budget/<slug:scope>/raise/", views.raise_for_site, name="raise_for_site"),
    path(
        "projects/<uuid:project_id>/settings/budget/raise/",
        views.raise_for_project,
        name="raise_for_project",
    ),
]
