from django.urls import path

from workflows.skills import api, views

app_name = "skills"

urlpatterns = [
    path("", views.skill_list, name="list"),
    path("-/new/", views.new, name="new"),
    path("<str:skill_id>/", views.detail, name="detail"),
    path("<str:skill_id>/edit/", views.edit, name="edit"),
    path("<str:skill_id>/delete/", views.delete, name="delete"),
]

api_urlpatterns = [
    path("projects/<uuid:project_id>/skills", api.SkillList.as_view()),
    path("projects/<uuid:project_id>/skills/<str:skill_id>", api.SkillDetail.as_view()),
]
