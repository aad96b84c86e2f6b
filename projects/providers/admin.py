"""Keys and the default model are entered on the Models page; here they are listed."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from projects.access import acting_user
from projects.admin_access import ReadOnly, SiteAdminOnly
from projects.models import Project
from projects.providers.models import Credential, DefaultModel, ModelCall


@admin.register(DefaultModel)
class DefaultModelAdmin(ReadOnly, SiteAdminOnly):
    pass


@admin.register(Credential)
class CredentialAdmin(ReadOnly, SiteAdminOnly):
    fields = list_display = ("provider", "base_url", "has_key", "updated_at")

    @admin.display(boolean=True)
    def has_key(self, credential: Credential) -> bool:
        return bool(credential.encrypted_key)


@admin.register(ModelCall)
class ModelCallAdmin(ReadOnly, admin.ModelAdmin[ModelCall]):
    list_display = [
        "created_at",
        "project",
        "agent_name",
        "model",
        "input_tokens",
        "output_tokens",
        "price",
        "estimated",
    ]
    list_filter = ["estimated", "model", "created_at"]
    list_select_related = ["project"]
    search_fields = ["run_id__exact", "agent_name"]
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[ModelCall]:
        if request.user.is_superuser:  # Who also sees the calls that were made for no project.
            return super().get_queryset(request)
        projects = Project.objects.accessible_to(acting_user(request))
        return super().get_queryset(request).filter(project__in=projects)

    @admin.display(description="cost", ordering="cost")
    def price(self, call: ModelCall) -> str:
        return "unpriced" if call.cost is None else f"${call.cost:,.4f}"
