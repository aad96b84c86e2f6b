"""Providers are set by the operator's variables, and identities connected by their holders."""

from allauth.account import admin as allauth_accounts
from allauth.socialaccount import admin as allauth_admin
from django.contrib import admin

admin.site.unregister(
    [allauth_admin.SocialAccount, allauth_admin.SocialApp, allauth_admin.SocialToken]
)
admin.site.unregister(allauth_accounts.EmailAddress)
