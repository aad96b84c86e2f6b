from django.urls import path

from runs.trials import views

app_name = "trials"

urlpatterns = [
    path("checks/", views.checks, name="checks"),
    path("trials/<uuid:trial_id>/", views.progress, name="progress"),
    path("trials/<uuid:trial_id>/cancel/", views.cancel, name="cancel"),
]
