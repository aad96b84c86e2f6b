from django.urls import include, path

from projects.repository.forge import api, token_api, views

app_name = "forge"

project_patterns = [
    path("", views.project_settings, name="settings"),
    path("delivery/", views.delivery, name="delivery"),
    path("verify/", views.verify, name="verify"),
    path("update-clone/", views.update_clone, name="update_clone"),
    path("disconnect/", views.disconnect, name="disconnect"),
    path("credentials/", views.save_token, name="save_token"),
    path("credentials/<str:name>/delete/", views.delete_token, name="delete_token"),
]

urlpatterns = [
    path("github/", views.site_settings, name="site"),
    path("projects/<uuid:project_id>/settings/github/", include(project_patterns)),
]

api_urlpatterns = [
    path("github", api.ServerDetail.as_view()),
    path("projects/<uuid:project_id>/github", api.ConnectionDetail.as_view()),
    path("projects/<uuid:project_id>/github/verify", api.Verify.as_view()),
    path("projects/<uuid:project_id>/github/update-clone", api.UpdateClone.as_view()),
    path("projects/<uuid:project_id>/credentials", token_api.CredentialList.as_view()),
    path("projects/<uuid:project_id>/credentials/<str:name>", token_api.CredentialDetail.as_view()),
]
