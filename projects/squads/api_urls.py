from django.urls import path

from projects.squads import api

PROJECT = "projects/<uuid:project_id>"
MEMBER = f"{PROJECT}/team/members/<str:name>"
PROPOSAL = f"{PROJECT}/casting/proposals/<uuid:proposal_id>"

urlpatterns = [
    path("catalog/roles", api.roles),
    path("casting/templates", api.scenarios),
    path(f"{PROJECT}/team", api.team),
    path(f"{PROJECT}/team/models", api.models),
    path(f"{PROJECT}/team/mirror", api.mirror),
    path(f"{PROJECT}/team/members", api.members),
    path(MEMBER, api.member),
    path(f"{MEMBER}/charter", api.charter),
    path(f"{MEMBER}/history", api.history),
    path(f"{PROJECT}/casting/universes", api.universes),
    path(f"{PROJECT}/casting/proposals", api.proposals),
    path(PROPOSAL, api.proposal),
    path(f"{PROPOSAL}/confirm", api.confirm),
    *api.CASTING_JOBS.urls(f"{PROJECT}/casting/jobs"),
]
