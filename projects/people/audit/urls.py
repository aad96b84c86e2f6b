from django.urls import path

from projects.people.audit import views

app_name = "audit"

urlpatterns = [
    path("audit/", views.site_log, name="site"),
    path("projects/<uuid:project_id>/settings/audit/", views.project_log, name="project"),
]
