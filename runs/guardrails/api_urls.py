from django.urls import path

from runs.guardrails import api

urlpatterns = [
    path("projects/<uuid:project_id>/guardrails", api.GuardrailList.as_view()),
    path(
        "projects/<uuid:project_id>/guardrails/<slug:guardrail_id>", api.GuardrailDetail.as_view()
    ),
]
