from django.urls import path

from runs.ops.health import api, views

app_name = "health"

urlpatterns = [
    path("health/", views.site_health, name="site"),
    path("projects/<uuid:project_id>/settings/health/", views.project_health, name="project"),
    path("projects/<uuid:project_id>/settings/relink/", views.relink_project, name="relink"),
]

api_urlpatterns = [
    path("health", api.SiteHealth.as_view()),
    path("projects/<uuid:project_id>/health", api.ProjectHealth.as_view()),
    path("projects/<uuid:project_id>/relink", api.Relink.as_view()),
]
