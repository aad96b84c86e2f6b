from django.urls import URLPattern, URLResolver, include, path

from workflows.api import library, workflows
from workflows.blueprints import urls as blueprints
from workflows.editor import urls as editor
from workflows.generation import urls as generation
from workflows.generation.api import ROUTES, Generate
from workflows.library import arrival_views, run_views, views
from workflows.skills import urls as skills
from workflows.triggers.api import Triggers
from workflows.triggers.views import edit as edit_trigger

page_patterns = [
    path("", views.workflow_list, name="list"),
    # Under "-", so that a workflow may itself be called sync or default.
    path("-/sync/", views.sync, name="sync"),
    path("-/default/", views.set_default, name="set_default"),
    path("-/import/", arrival_views.import_file, name="import"),
    path("-/trash/<int:deleted_id>/restore/", views.restore, name="restore"),
    path("-/trash/<int:deleted_id>/purge/", views.purge, name="purge"),
    path("<str:key>/", views.detail, name="detail"),
    path("<str:key>/steps/", views.detail, {"view": "steps"}, name="steps"),
    path("<str:key>/yaml/", views.detail, {"view": "yaml"}, name="yaml"),
    path("<str:key>/run/", run_views.run, name="run"),
    path("<str:key>/schedule/", edit_trigger, {"trigger_type": "schedule"}, name="schedule"),
    path("<str:key>/event/", edit_trigger, {"trigger_type": "event"}, name="event"),
    path("<str:key>/duplicate/", views.duplicate, name="duplicate"),
    path("<str:key>/instantiate/", arrival_views.instantiate, name="instantiate"),
    path("<str:key>/active/", views.set_active, name="set_active"),
    path("<str:key>/delete/", views.delete, name="delete"),
]

urlpatterns = [
    path("", include(blueprints)),
    path("projects/<uuid:project_id>/generate/", include(generation)),
    path("projects/<uuid:project_id>/drafts/", include(editor)),
    path("projects/<uuid:project_id>/workflows/", include((page_patterns, "workflows"))),
    path("projects/<uuid:project_id>/skills/", include(skills)),
]

library_patterns = [
    path("default", workflows.Default.as_view(), {"key": "default"}),
    path("generate", Generate.as_view(), {"key": "generate"}),
    *ROUTES.urls("generation-jobs"),
    path("sync", workflows.Sync.as_view(), {"key": "sync"}),
    path("validate", workflows.Validate.as_view(), {"key": "validate"}),
    path("<str:key>", workflows.WorkflowDetail.as_view()),
    path("<str:key>/yaml", workflows.Yaml.as_view()),
    path("<str:key>/graph", workflows.Graph.as_view()),
    path("<str:key>/trigger", Triggers.as_view()),
    path("<str:key>/duplicate", workflows.Duplicate.as_view()),
    path("<str:key>/instantiate", library.Instantiate.as_view()),
    path("<str:key>/active", library.Active.as_view()),
]

# Beside "workflows/" and not below it, where any name may be a workflow's id.
project_api_patterns = [
    path("workflow-templates", library.TemplateList.as_view()),
    path("workflow-imports", library.Import.as_view()),
    path("deleted-workflows", library.Trash.as_view()),
    path("deleted-workflows/<int:deleted_id>", library.Purge.as_view()),
    path("deleted-workflows/<int:deleted_id>/restore", library.Restore.as_view()),
]

api_urlpatterns: list[URLPattern | URLResolver] = [
    path("workflows/grammar", workflows.GrammarView.as_view()),
    path("projects/<uuid:project_id>/workflows", workflows.WorkflowList.as_view()),
    path("projects/<uuid:project_id>/workflows/", include(library_patterns)),
    path("projects/<uuid:project_id>/", include(project_api_patterns)),
    *blueprints.api_urlpatterns,
    *skills.api_urlpatterns,
]
