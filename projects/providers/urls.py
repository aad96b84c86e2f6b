from django.urls import path

from projects.providers import views

app_name = "providers"

urlpatterns = [
    path("", views.model_settings, name="settings"),
    path("check/", views.check_connection, name="check"),
    path("providers/<slug:provider_id>/", views.save_credential, name="save"),
    path("providers/<slug:provider_id>/remove/", views.remove_credential, name="remove"),
]
