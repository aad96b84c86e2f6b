from django.urls import path

from workflows.skills import api

urlpatterns = [
    path("projects/<uuid:project_id>/skills", api.SkillList.as_view()),
    path("projects/<uuid:project_id>/skills/<str:skill_id>", api.SkillDetail.as_view()),
]
