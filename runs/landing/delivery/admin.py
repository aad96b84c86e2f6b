from django.contrib import admin

from projects.admin_access import ReadOnly, SiteAdminOnly
from runs.landing.delivery.models import PullRequest


@admin.register(PullRequest)
class PullRequestAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["__str__", "head", "base", "commit", "created_at"]
    list_select_related = ["delivery"]
