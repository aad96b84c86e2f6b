from django.urls import path

from runs.web.diff import views

urlpatterns = [
    path("diff/<str:token>/", views.diff, name="diff"),
    path("diff/<str:token>/from/<int:start>/", views.diff, name="diff"),
]
