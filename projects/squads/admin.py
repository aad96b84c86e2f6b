from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from projects.access import acting_user
from projects.models import Project, Role
from projects.squads.models import Member


@admin.register(Member)
class MemberAdmin(admin.ModelAdmin[Member]):
    list_display = ["name", "role_title", "project", "tier", "status", "is_built_in"]
    list_filter = ["status", "tier", "is_built_in"]
    list_select_related = ["project"]
    search_fields = ["name", "role_id", "project__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Member]:
        owned = Project.objects.accessible_to(acting_user(request), Role.OWNER)
        return super().get_queryset(request).filter(project__in=owned)

    def get_readonly_fields(self, request: HttpRequest, obj: Member | None = None) -> list[str]:
        if obj and obj.is_built_in:
            return ["project", "name", "role_id", "status", "is_built_in"]
        return ["is_built_in"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return acting_user(request).is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Member | None = None) -> bool:
        return acting_user(request).is_superuser
