from django.urls import path

from runs.health import views

app_name = "health"

urlpatterns = [
    path("health/", views.site_health, name="site"),
    path("projects/<uuid:project_id>/settings/health/", views.project_health, name="project"),
    path("projects/<uuid:project_id>/settings/relink/", views.relink_project, name="relink"),
]
