from django.urls import URLPattern, URLResolver, include, path

from workflows.blueprints import project_views, views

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

# It offers blueprints, so it lives here, but it is named among the pages of `projects`.
new_project_urlpatterns = [path("projects/new/", project_views.new_project, name="new")]
