"""The Django admin site, which project owners may open as well as site admins."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, reverse
from django.utils.decorators import method_decorator

from projects.models import Project, Role
from projects.people.accounts.models import User


def owns_a_project(request: HttpRequest) -> bool:
    """The admin asks once for each model, so the request remembers the answer."""
    user, known = request.user, vars(request)
    if "owns_a_project" not in known:
        known["owns_a_project"] = isinstance(user, User) and (
            user.is_superuser or Project.objects.accessible_to(user, Role.OWNER).exists()
        )
    return bool(known["owns_a_project"])


class OwnersAdminSite(admin.AdminSite):
    site_header = site_title = "Agentweaver admin"

    def has_permission(self, request: HttpRequest) -> bool:
        return owns_a_project(request)

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """The admin's own form would be a second, unthrottled way to guess passwords."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not self.has_permission(request):
            raise PermissionDenied("The admin is for the owners of projects.")
        return redirect("admin:index")

    def get_urls(self) -> list[URLPattern | URLResolver]:
        """Without "view on site", which tells anyone in the admin the address of any row."""
        return [url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"]

    def get_log_entries(self, request: HttpRequest) -> QuerySet[Any]:
        """Recent actions can name a project that an owner has since left."""
        entries: QuerySet[Any] = super().get_log_entries(request)
        return entries if request.user.is_superuser else entries.none()

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:  # type: ignore[override]
        return redirect("account_change_password")
