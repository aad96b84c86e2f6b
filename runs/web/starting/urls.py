from django.urls import path

from runs.web.starting import api, views

urlpatterns = [
    path("projects/<uuid:project_id>/runs/new/", views.new_run, name="new"),
    path("projects/<uuid:project_id>/runs/new/inputs/", views.input_fields, name="inputs"),
    path("demo/", views.demo, name="demo"),
]

api_urlpatterns = [path("projects/<uuid:project_id>/runs", api.ProjectRuns.as_view())]
