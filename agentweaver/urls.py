from django.contrib import admin
from django.urls import include, path

from agentweaver.monitoring.metrics import Metrics
from memory import urls as memory
from projects import urls as projects
from runs import urls as runs
from workflows import urls as workflows
from workflows.blueprints.project_views import new_project

# It offers blueprints, so `workflows` has the view, but it is named among the pages of `projects`.
new_project_page = path("projects/new/", new_project, name="new")

urlpatterns = [
    path("", include(([*projects.page_patterns, new_project_page], "projects"))),
    path("", include(projects)),
    path("", include(workflows)),
    path("", include(memory)),
    path("", include(runs)),
    path("api/", include(projects.api_urlpatterns)),
    path("api/", include(workflows.api_urlpatterns)),
    path("api/", include(memory.api_urlpatterns)),
    path("api/", include(runs.api_urlpatterns)),
    path("api/metrics", Metrics.as_view()),
    path("admin/", admin.site.urls),
]

handler400 = "projects.web.errors.bad_request"
handler403 = "projects.web.errors.forbidden"
handler404 = "projects.web.errors.not_found"
handler500 = "projects.web.errors.server_error"
