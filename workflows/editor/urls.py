from django.urls import path

from workflows.editor import views

app_name = "editor"

urlpatterns = [
    path("", views.open_draft, name="open"),
    path("<uuid:draft_id>/", views.editor, name="draft"),
    path("<uuid:draft_id>/gestures/", views.perform, name="gesture"),
    path("<uuid:draft_id>/discard/", views.discard, name="discard"),
]
