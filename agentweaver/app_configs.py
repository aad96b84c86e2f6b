"""Other people's apps, as we install them."""

from django.apps import AppConfig
from django.contrib.admin.apps import AdminConfig


class OwnersAdminConfig(AdminConfig):
    default_site = "projects.people.admin_site.OwnersAdminSite"


class GitHubSignInConfig(AppConfig):
    name = "allauth.socialaccount.providers.github"
    label = "github_sign_in"  # "github" is projects.repository.forge.
