from django.urls import URLPattern, URLResolver, include, path

from projects import api, views
from projects.jobs import urls as jobs
from projects.llm.budgets import urls as budgets
from projects.llm.providers import urls as providers
from projects.people.accounts import urls as accounts
from projects.people.audit import urls as audit
from projects.people.invitations import urls as invitations
from projects.people.sso import urls as sso
from projects.repository.forge import urls as forge
from projects.settings import urls as policies
from projects.squads import urls as squads
from projects.web.openapi import urls as openapi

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
    path("", include(forge)),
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
    *forge.api_urlpatterns,
    *policies.api_urlpatterns,
    *squads.api_urlpatterns,
]
