from django.urls import path

from projects.github import api

urlpatterns = [
    path("github", api.ServerDetail.as_view()),
    path("projects/<uuid:project_id>/github", api.ConnectionDetail.as_view()),
    path("projects/<uuid:project_id>/github/verify", api.Verify.as_view()),
    path("projects/<uuid:project_id>/github/update-clone", api.UpdateClone.as_view()),
]
