from django.urls import path

from projects.llm.providers import views

app_name = "providers"

urlpatterns = [
    path("", views.model_settings, name="settings"),
    path("check/", views.check_connection, name="check"),
    path("agents/", views.save_agent, name="save_agent"),
    path("agents/<slug:name>/remove/", views.remove_agent, name="remove_agent"),
    path("providers/<slug:provider_id>/", views.save_credential, name="save"),
    path("providers/<slug:provider_id>/remove/", views.remove_credential, name="remove"),
]
