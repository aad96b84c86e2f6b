from django.urls import path

from runs.health import api

urlpatterns = [
    path("health", api.SiteHealth.as_view()),
    path("projects/<uuid:project_id>/health", api.ProjectHealth.as_view()),
    path("projects/<uuid:project_id>/relink", api.Relink.as_view()),
]
