from django.contrib import admin
from django.http import HttpRequest

from projects.admin_access import RecordAdmin, SiteAdminOnly
from projects.squads.models import Member, Proposal


@admin.register(Member)
class MemberAdmin(SiteAdminOnly):
    list_display = ["name", "role_title", "project", "tier", "status", "is_built_in"]
    list_filter = ["status", "tier", "is_built_in"]
    search_fields = ["name", "role_id", "project__name"]

    def get_readonly_fields(self, request: HttpRequest, obj: Member | None = None) -> list[str]:
        if obj and obj.is_built_in:
            return ["project", "name", "role_id", "status", "is_built_in"]
        return ["is_built_in"]


@admin.register(Proposal)
class ProposalAdmin(RecordAdmin):
    list_display = ["project", "mode", "status", "created_by", "created_at"]
    list_filter = ["mode", "status"]
