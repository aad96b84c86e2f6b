from django.urls import path

from runs.guardrails import views

app_name = "guardrails"

urlpatterns = [
    path("guardrails/", views.guardrails, name="settings"),
    path("guardrails/new/", views.edit, name="new"),
    path("guardrails/<slug:slug>/edit/", views.edit, name="edit"),
    path("guardrails/<slug:slug>/remove/", views.remove, name="remove"),
]
