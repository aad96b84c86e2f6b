from django.urls import path

from workflows import views
from workflows.triggers.views import edit as edit_trigger

app_name = "workflows"

urlpatterns = [
    path("", views.workflow_list, name="list"),
    # Under "-", so that a workflow may itself be called sync or default.
    path("-/sync/", views.sync, name="sync"),
    path("-/default/", views.set_default, name="set_default"),
    path("<str:key>/", views.detail, name="detail"),
    path("<str:key>/steps/", views.detail, {"view": "steps"}, name="steps"),
    path("<str:key>/yaml/", views.detail, {"view": "yaml"}, name="yaml"),
    path("<str:key>/schedule/", edit_trigger, {"trigger_type": "schedule"}, name="schedule"),
    path("<str:key>/event/", edit_trigger, {"trigger_type": "event"}, name="event"),
    path("<str:key>/duplicate/", views.duplicate, name="duplicate"),
    path("<str:key>/delete/", views.delete, name="delete"),
]
