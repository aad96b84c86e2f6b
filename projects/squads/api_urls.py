from django.urls import path

from projects.squads import api

PROJECT = "projects/<uuid:project_id>"
MEMBER = f"{PROJECT}/team/members/<str:name>"
PROPOSAL = f"{PROJECT}/casting/proposals/<uuid:proposal_id>"

urlpatterns = [
    path("catalog/roles", api.RoleList.as_view()),
    path("casting/templates", api.ScenarioList.as_view()),
    path(f"{PROJECT}/team", api.Team.as_view()),
    path(f"{PROJECT}/team/models", api.Models.as_view()),
    path(f"{PROJECT}/team/mirror", api.Mirror.as_view()),
    path(f"{PROJECT}/team/members", api.MemberList.as_view()),
    path(MEMBER, api.MemberDetail.as_view()),
    path(f"{MEMBER}/charter", api.Charter.as_view()),
    path(f"{MEMBER}/history", api.History.as_view()),
    path(f"{PROJECT}/casting/universes", api.UniverseList.as_view()),
    path(f"{PROJECT}/casting/proposals", api.ProposalList.as_view()),
    path(PROPOSAL, api.ProposalDetail.as_view()),
    path(f"{PROPOSAL}/confirm", api.Confirm.as_view()),
    *api.CASTING_JOBS.urls(f"{PROJECT}/casting/jobs"),
]
