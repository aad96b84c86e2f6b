from django.urls import path

from runs.insights import views

app_name = "insights"

urlpatterns = [
    path("insights/", views.all_insights, name="all"),
    path("projects/<uuid:project_id>/insights/", views.project_insights, name="project"),
]
