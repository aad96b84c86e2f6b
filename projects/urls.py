from django.urls import URLPattern, URLResolver, include, path

from projects import views

app_name = "projects"

project_patterns = [
    path("settings/", views.general_settings, name="settings"),
    path("settings/people/", views.people, name="people"),
    path("settings/people/<int:user_id>/role/", views.change_role, name="change_role"),
    path("settings/people/<int:user_id>/remove/", views.remove_member, name="remove_member"),
    path("first-commit/", views.first_commit, name="first_commit"),
    path("push/", views.push, name="push"),
    path("delete/", views.delete, name="delete"),
]

urlpatterns: list[URLPattern | URLResolver] = [
    path("", views.project_list, name="list"),
    path("projects/<uuid:project_id>/", include(project_patterns)),
]
