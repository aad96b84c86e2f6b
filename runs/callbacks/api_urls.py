from django.urls import include, path

from runs.callbacks import api

project_patterns = [
    path("callbacks", api.EndpointList.as_view()),
    path("callbacks/deliveries", api.NotificationList.as_view()),
    path("callbacks/<int:endpoint_id>", api.EndpointDetail.as_view()),
    path("callbacks/<int:endpoint_id>/test", api.Ping.as_view()),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(project_patterns))]
