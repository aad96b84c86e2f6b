from django.urls import path

from workflows.blueprints import api

urlpatterns = [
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
