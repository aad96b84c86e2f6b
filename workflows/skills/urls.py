from django.urls import path

from workflows.skills import views

app_name = "skills"

urlpatterns = [
    path("", views.skill_list, name="list"),
    path("-/new/", views.new, name="new"),
    path("<str:skill_id>/", views.detail, name="detail"),
    path("<str:skill_id>/edit/", views.edit, name="edit"),
    path("<str:skill_id>/delete/", views.delete, name="delete"),
]
