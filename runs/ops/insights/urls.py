from django.urls import path

from runs.ops.insights import api, views

app_name = "insights"

urlpatterns = [
    path("insights/", views.all_insights, name="all"),
    path("projects/<uuid:project_id>/insights/", views.project_insights, name="project"),
]

api_urlpatterns = [
    path("insights", api.AllInsights.as_view()),
    path("projects/<uuid:project_id>/insights", api.ProjectInsights.as_view()),
]
