from django.urls import path

from runs.callbacks import views

app_name = "callbacks"

urlpatterns = [
    path("callbacks/", views.callbacks, name="settings"),
    path("callbacks/email/", views.email, name="email"),
    path("callbacks/<int:endpoint_id>/test/", views.ping, name="ping"),
    path("callbacks/<int:endpoint_id>/remove/", views.remove, name="remove"),
]
