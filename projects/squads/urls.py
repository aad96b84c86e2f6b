from django.urls import path

from projects.squads import api, views, wizard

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

PROJECT = "projects/<uuid:project_id>"
PROPOSAL = f"{PROJECT}/casting/proposals/<uuid:proposal_id>"

api_urlpatterns = [
    path("catalog/roles", api.RoleList.as_view()),
    path("casting/templates", api.ScenarioList.as_view()),
    path(f"{PROJECT}/team", api.Team.as_view()),
    path(f"{PROJECT}/team/models", api.Models.as_view()),
    path(f"{PROJECT}/team/mirror", api.Mirror.as_view()),
    path(f"{PROJECT}/team/members", api.MemberList.as_view()),
    path(f"{PROJECT}/{MEMBER}", api.MemberDetail.as_view()),
    path(f"{PROJECT}/{MEMBER}/charter", api.Charter.as_view()),
    path(f"{PROJECT}/{MEMBER}/history", api.History.as_view()),
    path(f"{PROJECT}/casting/universes", api.UniverseList.as_view()),
    path(f"{PROJECT}/casting/proposals", api.ProposalList.as_view()),
    path(PROPOSAL, api.ProposalDetail.as_view()),
    path(f"{PROPOSAL}/confirm", api.Confirm.as_view()),
    *api.CASTING_JOBS.urls(f"{PROJECT}/casting/jobs"),
]
