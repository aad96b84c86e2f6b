from django.urls import path

from runs.checks.trials import api, views

app_name = "trials"

urlpatterns = [
    path("checks/", views.checks, name="checks"),
    path("trials/<uuid:trial_id>/", views.progress, name="progress"),
    path("trials/<uuid:trial_id>/cancel/", views.cancel, name="cancel"),
]

api_urlpatterns = [
    path("projects/<uuid:project_id>/trials", api.TrialList.as_view()),
    path("projects/<uuid:project_id>/trials/<uuid:trial_id>", api.TrialDetail.as_view()),
    path("projects/<uuid:project_id>/trials/<uuid:trial_id>/cancel", api.Cancel.as_view()),
]
