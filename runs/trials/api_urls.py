from django.urls import path

from runs.trials import api

urlpatterns = [
    path("projects/<uuid:project_id>/trials", api.TrialListView.as_view()),
    path("projects/<uuid:project_id>/trials/<uuid:trial_id>", api.TrialView.as_view()),
    path("projects/<uuid:project_id>/trials/<uuid:trial_id>/cancel", api.CancelView.as_view()),
]
