from django.urls import path

from runs.trials import api

urlpatterns = [
    path("projects/<uuid:project_id>/trials", api.TrialList.as_view()),
    path("projects/<uuid:project_id>/trials/<uuid:trial_id>", api.TrialDetail.as_view()),
    path("projects/<uuid:project_id>/trials/<uuid:trial_id>/cancel", api.Cancel.as_view()),
]
