from django.urls import path

from runs.insights import api

urlpatterns = [
    path("insights", api.AllInsights.as_view()),
    path("projects/<uuid:project_id>/insights", api.ProjectInsights.as_view()),
]
