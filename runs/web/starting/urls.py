from django.urls import path

from runs.web.starting import api, attachments, views

urlpatterns = [
    path("projects/<uuid:project_id>/runs/new/", views.new_run, name="new"),
    path("projects/<uuid:project_id>/runs/new/inputs/", views.input_fields, name="inputs"),
    path("projects/<uuid:project_id>/attachments/", attachments.upload, name="upload"),
    path(
        "projects/<uuid:project_id>/attachments/<uuid:attachment_id>/",
        attachments.download,
        name="attachment",
    ),
    path("demo/", views.demo, name="demo"),
]

api_urlpatterns = [
    path("projects/<uuid:project_id>/runs", api.ProjectRuns.as_view()),
    path("projects/<uuid:project_id>/attachments", attachments.Upload.as_view()),
    path(
        "projects/<uuid:project_id>/attachments/<uuid:attachment_id>",
        attachments.Download.as_view(),
    ),
    path("runs/<uuid:run_id>/attachments", attachments.RunAttachments.as_view()),
]
