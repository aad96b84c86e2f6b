from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from projects.admin_access import BaseAdmin, Unwritable
from projects.models import Project
from projects.people.access import acting_user
from projects.people.accounts import actions
from projects.people.accounts.models import ApiToken, SignInLink, User

# Access comes from project roles alone. Importing its admin has registered the model.
admin.site.unregister(auth_admin.Group)  # type: ignore[attr-defined]


@admin.register(User)
class UserAdmin(BaseAdmin):
    """Not Django's UserAdmin, which shows part of the password hash."""

    list_display = ["username", "is_superuser", "is_active", "last_login"]
    list_filter = ["is_superuser", "is_active"]
    search_fields = ["username"]
    ordering = ["username"]
    fields = ["username", "is_active", "is_superuser", "date_joined", "last_login"]
    readonly_fields = ["username", "date_joined", "last_login"]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("accounts:list")

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """Deactivate instead: approvals name their author, and projects need their owner."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: forms.Form, change: bool) -> None:
        actions.set_active(acting_user(request), obj, active=obj.is_active)
        actions.set_site_admin(acting_user(request), obj, site_admin=obj.is_superuser)


class RevokeOnlyAdmin(Unwritable, BaseAdmin):
    """A secret is shown once, where it is made. Here it can only be listed and revoked."""

    search_fields = ["user__username"]


@admin.register(ApiToken)
class ApiTokenAdmin(RevokeOnlyAdmin):
    list_display = fields = (
        "name",
        "user",
        "last_characters",
        "read_only",
        "project",
        "expires_at",
        "created_at",
        "last_used_at",
    )
    list_filter = ["read_only"]

    def project(self, token: ApiToken) -> str:
        if token.project_id is None:
            return "All"
        return str(Project.objects.filter(pk=token.project_id).first() or "Deleted")

    def delete_model(self, request: HttpRequest, obj: ApiToken) -> None:
        actions.revoke_api_token(acting_user(request), obj)


@admin.register(SignInLink)
class SignInLinkAdmin(RevokeOnlyAdmin):
    list_display = fields = ("user", "expires_at")

    def delete_model(self, request: HttpRequest, obj: SignInLink) -> None:
        actions.revoke_sign_in_link(acting_user(request), obj)
