from django.urls import path

from workflows.generation import views

app_name = "generation"

urlpatterns = [
    path("", views.generate, name="new"),
    path("<uuid:job_id>/", views.job_page, name="job"),
]
