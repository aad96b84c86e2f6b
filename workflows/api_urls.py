from django.urls import include, path

from workflows import api, library_api
from workflows.generation.api import ROUTES, Generate
from workflows.triggers.api import Triggers

library_patterns = [
    path("default", api.Default.as_view(), {"key": "default"}),
    path("generate", Generate.as_view(), {"key": "generate"}),
    *ROUTES.urls("generation-jobs"),
    path("sync", api.Sync.as_view(), {"key": "sync"}),
    path("validate", api.Validate.as_view(), {"key": "validate"}),
    path("<str:key>", api.WorkflowDetail.as_view()),
    path("<str:key>/yaml", api.Yaml.as_view()),
    path("<str:key>/graph", api.Graph.as_view()),
    path("<str:key>/trigger", Triggers.as_view()),
    path("<str:key>/duplicate", api.Duplicate.as_view()),
    path("<str:key>/instantiate", library_api.Instantiate.as_view()),
    path("<str:key>/active", library_api.Active.as_view()),
]

# Beside "workflows/" and not below it, where any name may be a workflow's id.
project_patterns = [
    path("workflow-templates", library_api.TemplateList.as_view()),
    path("workflow-imports", library_api.Import.as_view()),
    path("deleted-workflows", library_api.Trash.as_view()),
    path("deleted-workflows/<int:deleted_id>", library_api.Purge.as_view()),
    path("deleted-workflows/<int:deleted_id>/restore", library_api.Restore.as_view()),
]

urlpatterns = [
    path("workflows/grammar", api.GrammarView.as_view()),
    path("projects/<uuid:project_id>/workflows", api.WorkflowList.as_view()),
    path("projects/<uuid:project_id>/workflows/", include(library_patterns)),
    path("projects/<uuid:project_id>/", include(project_patterns)),
]
