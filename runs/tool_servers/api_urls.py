from django.urls import include, path

from runs.tool_servers import api

project_patterns = [
    path("mcp-servers", api.ServerList.as_view()),
    path("mcp-servers/<int:server_id>", api.ServerDetail.as_view()),
    path("mcp-servers/<int:server_id>/test", api.ServerTest.as_view()),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(project_patterns))]
