from allauth.account import views as allauth_views
from django.urls import path

from projects.people.accounts import views

app_name = "accounts"

urlpatterns = [
    path("", views.account_list, name="list"),
    path("<int:user_id>/link/", views.new_link, name="new_link"),
    path("<int:user_id>/deactivate/", views.set_active, {"active": False}, name="deactivate"),
    path("<int:user_id>/reactivate/", views.set_active, {"active": True}, name="reactivate"),
    path("link/<str:secret>/", views.sign_in_link, name="sign_in_link"),
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke_token"),
]

# allauth finds these by their bare names. Its sign-up and e-mail pages are left out.
allauth_urlpatterns = [
    path("login/", allauth_views.login, name="account_login"),
    path("logout/", allauth_views.logout, name="account_logout"),
    path("inactive/", allauth_views.account_inactive, name="account_inactive"),
    path("password/change/", allauth_views.password_change, name="account_change_password"),
    path("password/set/", allauth_views.password_set, name="account_set_password"),
]
