from django.urls import path

from runs.web.diff import views

urlpatterns = [
    path("diff/<str:token>/", views.diff, name="diff"),
    path("diff/<str:token>/from/<int:start>/", views.diff, name="diff"),
    path("diff/<str:token>/image/", views.image, name="diff_image"),
    path("diff/<str:token>/viewed/", views.viewed, name="diff_viewed"),
]
