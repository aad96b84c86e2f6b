from django.urls import include, path

from workflows import api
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
]

urlpatterns = [
    path("workflows/grammar", api.GrammarView.as_view()),
    path("projects/<uuid:project_id>/workflows", api.WorkflowList.as_view()),
    path("projects/<uuid:project_id>/workflows/", include(library_patterns)),
]
