from django.urls import path

from runs.guardrails import api, views

app_name = "guardrails"

urlpatterns = [
    path("guardrails/", views.guardrails, name="settings"),
    path("guardrails/new/", views.edit, name="new"),
    path("guardrails/<slug:slug>/edit/", views.edit, name="edit"),
    path("guardrails/<slug:slug>/remove/", views.remove, name="remove"),
]

api_urlpatterns = [
    path("projects/<uuid:project_id>/guardrails", api.GuardrailList.as_view()),
    path(
        "projects/<uuid:project_id>/guardrails/<slug:guardrail_id>", api.GuardrailDetail.as_view()
    ),
]
