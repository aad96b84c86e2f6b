from django.urls import path

from runs.tool_servers import views

app_name = "tool_servers"

urlpatterns = [
    path("", views.listing, name="list"),
    path("<int:server_id>/", views.detail, name="detail"),
    path("<int:server_id>/test/", views.test, name="test"),
    path("<int:server_id>/remove/", views.remove, name="remove"),
]
