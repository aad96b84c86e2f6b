from django.contrib import admin

from projects.providers.admin import SiteAdminsOnly
from runs.delivery.models import PullRequest


@admin.register(PullRequest)
class PullRequestAdmin(SiteAdminsOnly, admin.ModelAdmin[PullRequest]):
    list_display = ["__str__", "head", "base", "commit", "created_at"]
    list_select_related = ["delivery"]
