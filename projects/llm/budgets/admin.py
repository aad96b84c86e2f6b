"""Budgets are set and raised on their own pages; here they are listed."""

from django.contrib import admin

from projects.admin_access import ProjectAdminMixin, ReadOnly, SiteAdminOnly
from projects.llm.budgets.models import Grant, SiteBudget


@admin.register(SiteBudget)
class SiteBudgetAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["tokens_per_day", "usd_per_day", "tokens_per_month", "usd_per_month"]


@admin.register(Grant)
class GrantAdmin(ProjectAdminMixin):
    list_display = ["created_at", "project", "scope", "tokens", "usd", "granted_by"]
    list_filter = ["scope", "created_at"]
    list_select_related = ["project", "granted_by"]
