from django.urls import include, path

from runs.pages import controls, forks, listing, views
from runs.previews.views import screenshot
from runs.values.views import input_fields

app_name = "runs"

run_patterns = [
    path("", views.run_detail, name="detail"),
    path("steps/<int:step_id>/", views.step_log, name="step"),
    path("steps/<int:step_id>/before/<int:before>/", views.step_log, name="step"),
    path("steps/<int:step_id>/fork/", forks.fork, name="fork"),
    path("compare/<uuid:other_id>/", forks.compare, name="compare"),
    path("diff/<str:token>/", views.diff, name="diff"),
    path("diff/<str:token>/from/<int:start>/", views.diff, name="diff"),
    path("previews/<int:preview_id>.png", screenshot, name="screenshot"),
    path("review/", controls.review, name="review"),
    path("cancel/", controls.cancel, name="cancel"),
    path("retry/", controls.retry, name="retry"),
    path("follow-up/", controls.follow_up, name="follow_up"),
    path("steer/", controls.steer, name="steer"),
    path("requests/<uuid:request_id>/outcome/", controls.outcome, name="outcome"),
    path("requests/<uuid:request_id>/answer/", controls.answer, name="answer"),
    path("requests/<uuid:request_id>/decide/", controls.decide, name="decide"),
    path("requests/<uuid:request_id>/carry-on/", controls.carry_on, name="carry_on"),
    path("requests/<uuid:request_id>/raise/", controls.raise_budget, name="raise_budget"),
]

urlpatterns = [
    path("projects/<uuid:project_id>/", listing.run_list, name="list"),
    path("projects/<uuid:project_id>/runs/new/", listing.new_run, name="new"),
    path("projects/<uuid:project_id>/runs/new/inputs/", input_fields, name="inputs"),
    path(
        "projects/<uuid:project_id>/team/members/<str:name>/capabilities/",
        listing.capabilities,
        name="capabilities",
    ),
    path("runs/<uuid:run_id>/", include(run_patterns)),
    path("demo/", listing.demo, name="demo"),
]
