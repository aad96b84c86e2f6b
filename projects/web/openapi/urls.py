from django.urls import path

from projects.web.openapi import views

app_name = "openapi"

urlpatterns = [
    path("", views.reference, name="reference"),
    path("v1.json", views.as_json, name="document"),
]
