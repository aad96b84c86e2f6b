from django.urls import path

from projects.github import api, token_api

urlpatterns = [
    path("github", api.ServerDetail.as_view()),
    path("projects/<uuid:project_id>/github", api.ConnectionDetail.as_view()),
    path("projects/<uuid:project_id>/github/verify", api.Verify.as_view()),
    path("projects/<uuid:project_id>/github/update-clone", api.UpdateClone.as_view()),
    path("projects/<uuid:project_id>/credentials", token_api.CredentialList.as_view()),
    path("projects/<uuid:project_id>/credentials/<str:name>", token_api.CredentialDetail.as_view()),
]
