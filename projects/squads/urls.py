from django.urls import path

from projects.squads import views, wizard

app_name = "squads"

MEMBER = "team/members/<str:name>"

urlpatterns = [
    path("team/", views.team, name="team"),
    path("team/add/", views.add_member, name="add_member"),
    path("team/mirror/", views.mirror, name="mirror"),
    path(f"{MEMBER}/", views.member, name="member"),
    path(f"{MEMBER}/charter/", views.charter, name="charter"),
    path(f"{MEMBER}/model/", views.member_model, name="member_model"),
    path(f"{MEMBER}/role/", views.re_role, name="re_role"),
    path(f"{MEMBER}/lead/", views.lead, name="lead"),
    path(f"{MEMBER}/retire/", views.retire, name="retire"),
    path("team/cast/", wizard.cast, name="cast"),
    path("team/import/", wizard.import_roster, name="import"),
    path("team/proposals/<uuid:proposal_id>/", wizard.proposal, name="proposal"),
    path("team/proposals/<uuid:proposal_id>/discard/", wizard.discard, name="discard"),
    path("settings/models/", views.models, name="models"),
]
