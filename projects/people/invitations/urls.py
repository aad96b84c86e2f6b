from django.urls import path

from projects.people.invitations import views

app_name = "invitations"

PEOPLE = "projects/<uuid:project_id>/settings/people/"

urlpatterns = [
    path(PEOPLE + "invite/", views.invite, name="invite"),
    path(PEOPLE + "invitations/<int:invitation_id>/revoke/", views.revoke, name="revoke"),
    path("invitations/<str:secret>/", views.accept, name="accept"),
]
