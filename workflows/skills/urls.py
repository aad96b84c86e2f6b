from django.urls import path

from workflows.skills import api, proposal_api, proposal_views, views

app_name = "skills"

urlpatterns = [
    path("", views.skill_list, name="list"),
    path("-/new/", views.new, name="new"),
    path("-/proposals/<int:skill_proposal_id>/", proposal_views.detail, name="proposal"),
    path("-/proposals/<int:skill_proposal_id>/reject/", proposal_views.reject, name="reject"),
    path("<str:skill_id>/", views.detail, name="detail"),
    path("<str:skill_id>/edit/", views.edit, name="edit"),
    path("<str:skill_id>/delete/", views.delete, name="delete"),
]

PROPOSALS = "projects/<uuid:project_id>/skill-proposals"

api_urlpatterns = [
    path("projects/<uuid:project_id>/skills", api.SkillList.as_view()),
    path("projects/<uuid:project_id>/skills/<str:skill_id>", api.SkillDetail.as_view()),
    path(PROPOSALS, proposal_api.ProposalList.as_view()),
    path(f"{PROPOSALS}/<int:skill_proposal_id>", proposal_api.ProposalDetail.as_view()),
    path(f"{PROPOSALS}/<int:skill_proposal_id>/accept", proposal_api.Accept.as_view()),
    path(f"{PROPOSALS}/<int:skill_proposal_id>/reject", proposal_api.Reject.as_view()),
]
