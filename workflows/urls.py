from django.urls import path

from workflows import arrival_views, views
from workflows.trash import views as trash
from workflows.triggers.views import edit as edit_trigger

app_name = "workflows"

urlpatterns = [
    path("", views.workflow_list, name="list"),
    # Under "-", so that a workflow may itself be called sync or default.
    path("-/sync/", views.sync, name="sync"),
    path("-/default/", views.set_default, name="set_default"),
    path("-/import/", arrival_views.import_file, name="import"),
    path("-/trash/<int:deleted_id>/restore/", trash.restore, name="restore"),
    path("-/trash/<int:deleted_id>/purge/", trash.purge, name="purge"),
    path("<str:key>/", views.detail, name="detail"),
    path("<str:key>/steps/", views.detail, {"view": "steps"}, name="steps"),
    path("<str:key>/yaml/", views.detail, {"view": "yaml"}, name="yaml"),
    path("<str:key>/schedule/", edit_trigger, {"trigger_type": "schedule"}, name="schedule"),
    path("<str:key>/event/", edit_trigger, {"trigger_type": "event"}, name="event"),
    path("<str:key>/duplicate/", views.duplicate, name="duplicate"),
    path("<str:key>/instantiate/", arrival_views.instantiate, name="instantiate"),
    path("<str:key>/active/", views.set_active, name="set_active"),
    path("<str:key>/delete/", views.delete, name="delete"),
]
