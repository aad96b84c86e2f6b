from django.urls import path

from projects import api

urlpatterns = [
    path("projects/<uuid:project_id>", api.ProjectDetail.as_view()),
    path("projects/<uuid:project_id>/first-commit", api.FirstCommit.as_view()),
    path("projects/<uuid:project_id>/push", api.Push.as_view()),
    path("projects/<uuid:project_id>/members", api.MemberList.as_view()),
    path("projects/<uuid:project_id>/members/<str:username>", api.MemberDetail.as_view()),
]
