from django.urls import include, path

from runs.ops.callbacks import api, views

app_name = "callbacks"

urlpatterns = [
    path("callbacks/", views.callbacks, name="settings"),
    path("callbacks/<int:endpoint_id>/test/", views.ping, name="ping"),
    path("callbacks/<int:endpoint_id>/remove/", views.remove, name="remove"),
]

project_api_patterns = [
    path("callbacks", api.EndpointList.as_view()),
    path("callbacks/deliveries", api.NotificationList.as_view()),
    path("callbacks/<int:endpoint_id>", api.EndpointDetail.as_view()),
    path("callbacks/<int:endpoint_id>/test", api.Ping.as_view()),
]

api_urlpatterns = [path("projects/<uuid:project_id>/", include(project_api_patterns))]
