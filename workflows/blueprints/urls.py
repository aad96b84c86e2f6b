from django.urls import URLPattern, URLResolver, include, path

from workflows.blueprints import api, project_views, views

app_name = "blueprints"

of_a_version = [
    path("", views.detail, name="detail"),
    path("edit/", views.edit, name="edit"),
    path("export/", views.export, name="export"),
]

blueprint_patterns: list[URLPattern | URLResolver] = [
    path("", include(of_a_version)),
    path("versions/<int:number>/", include(of_a_version)),
    path("fork/", views.fork, name="fork"),
    path("share/", views.share, name="share"),
    path("delete/", views.delete, name="delete"),
    path("apply/", project_views.choose_project, name="choose_project"),
]

urlpatterns = [
    path("blueprints/", views.catalog, name="catalog"),
    path("blueprints/import/", views.import_file, name="import"),
    path("blueprints/generate/", views.generate, name="generate"),
    path("blueprints/drafts/<uuid:job_id>/", views.draft, name="draft"),
    path("blueprints/<slug:blueprint_id>/", include(blueprint_patterns)),
    path("projects/<uuid:project_id>/save-as-blueprint/", project_views.save, name="save"),
    path(
        "projects/<uuid:project_id>/blueprints/<slug:blueprint_id>/",
        project_views.apply,
        name="apply",
    ),
]

api_urlpatterns = [
    path("blueprints", api.BlueprintList.as_view()),
    path("blueprints/validate", api.Validate.as_view()),
    path("blueprints/generate", api.Generate.as_view()),
    *api.GENERATION_ROUTES.urls("blueprints/generation-jobs"),
    path("blueprints/<slug:blueprint_id>", api.BlueprintDetail.as_view()),
    path("blueprints/<slug:blueprint_id>/fork", api.Fork.as_view()),
    path("blueprints/<slug:blueprint_id>/versions", api.VersionList.as_view()),
    path("blueprints/<slug:blueprint_id>/versions/<int:number>", api.VersionDetail.as_view()),
    path("projects", api.Projects.as_view()),
    path("projects/<uuid:project_id>/apply-blueprint", api.Apply.as_view()),
    path("projects/<uuid:project_id>/save-as-blueprint", api.SaveAs.as_view()),
]
