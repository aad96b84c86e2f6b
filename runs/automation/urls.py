from django.urls import path

from runs.automation import views

app_name = "automation"

urlpatterns = [
    path("", views.unattended, name="unattended"),
    path("activate/", views.activate, name="activate"),
    path("deactivate/", views.deactivate, name="deactivate"),
    path("confirm/", views.confirm, name="confirm"),
    path("comments/", views.comment_policy, name="comment_policy"),
    path("webhook/delete/", views.delete_webhook, name="delete_webhook"),
    path("log/", views.log, name="log"),
    path("test/", views.trial, name="trial"),
]
