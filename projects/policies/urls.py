from django.urls import path

from projects.policies import views

app_name = "policies"

urlpatterns = [
    path("budget/", views.budget, name="budget"),
    path("sandbox/", views.sandbox, name="sandbox"),
    path("host-access/", views.host, name="host"),
    path("review/", views.review, name="review"),
    path("confirm/", views.confirm, name="confirm"),
]
