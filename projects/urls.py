from django.urls import URLPattern, URLResolver, include, path

from projects import api, views
from projects.accounts import urls as accounts
from projects.audit import urls as audit
from projects.budgets import urls as budgets
from projects.github import urls as github
from projects.invitations import urls as invitations
from projects.jobs import urls as jobs
from projects.openapi import urls as openapi
from projects.policies import urls as policies
from projects.providers import urls as providers
from projects.squads import urls as squads
from projects.sso import urls as sso

project_patterns = [
    path("settings/", views.general_settings, name="settings"),
    path("settings/people/", views.people, name="people"),
    path("settings/people/<int:user_id>/role/", views.change_role, name="change_role"),
    path("settings/people/<int:user_id>/remove/", views.remove_member, name="remove_member"),
    path("first-commit/", views.first_commit, name="first_commit"),
    path("push/", views.push, name="push"),
    path("delete/", views.delete, name="delete"),
]

# The root URLs put these in the namespace "projects", with the page that makes a project.
page_patterns: list[URLPattern | URLResolver] = [
    path("", views.project_list, name="list"),
    path("projects/<uuid:project_id>/", include(project_patterns)),
]

urlpatterns = [
    path("accounts/", include(accounts)),
    path("accounts/", include(accounts.allauth_urlpatterns)),
    path("accounts/", include(sso)),
    path("", include(audit)),
    path("", include(invitations)),
    path("", include(github)),
    path("", include(budgets)),
    path("projects/<uuid:project_id>/settings/", include(policies)),
    path("projects/<uuid:project_id>/", include(squads)),
    path("models/", include(providers)),
    path("jobs/", include(jobs)),
    path("openapi/", include(openapi)),
]

api_urlpatterns: list[URLPattern | URLResolver] = [
    path("projects/<uuid:project_id>", api.ProjectDetail.as_view()),
    path("projects/<uuid:project_id>/first-commit", api.FirstCommit.as_view()),
    path("projects/<uuid:project_id>/push", api.Push.as_view()),
    path("projects/<uuid:project_id>/members", api.MemberList.as_view()),
    path("projects/<uuid:project_id>/members/<str:username>", api.MemberDetail.as_view()),
    *budgets.api_urlpatterns,
    *github.api_urlpatterns,
    *policies.api_urlpatterns,
    *squads.api_urlpatterns,
]
