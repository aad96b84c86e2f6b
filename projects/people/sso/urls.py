from allauth.socialaccount.providers.github import views as github
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path

from projects.people.sso import views
from projects.people.sso.views import departing, guarded

OIDC = "oidc/<slug:provider_id>/login/"

own_urlpatterns = [
    path("", views.methods, name="methods"),
    path("<int:identity_id>/disconnect/", views.disconnect, name="disconnect"),
]

# allauth finds its views by their bare names. Its sign-up and token pages are left out.
urlpatterns = [
    path("methods/", include((own_urlpatterns, "sso"))),
    path("github/login/", departing(github.oauth2_login), name="github_login"),
    path("github/login/callback/", guarded(github.oauth2_callback), name="github_callback"),
    path(OIDC, departing(oidc.login), name="openid_connect_login"),
    path(OIDC + "callback/", guarded(oidc.callback), name="openid_connect_callback"),
]
