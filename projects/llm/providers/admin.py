"""What is entered on the Models page is only listed here."""

from django.contrib import admin

from projects.admin_access import ProjectAdminMixin, ReadOnly, SiteAdminOnly
from projects.llm.providers.models import Credential, CustomAgent, DefaultModel, ModelCall


@admin.register(DefaultModel)
class DefaultModelAdmin(ReadOnly, SiteAdminOnly):
    pass


@admin.register(CustomAgent)
class CustomAgentAdmin(ReadOnly, SiteAdminOnly):
    list_display = ("name", "command")


@admin.register(Credential)
class CredentialAdmin(ReadOnly, SiteAdminOnly):
    fields = list_display = ("provider", "base_url", "has_key", "updated_at")

    @admin.display(boolean=True)
    def has_key(self, credential: Credential) -> bool:
        return bool(credential.encrypted_key)


@admin.register(ModelCall)
class ModelCallAdmin(ProjectAdminMixin):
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

    @admin.display(description="cost", ordering="cost")
    def price(self, call: ModelCall) -> str:
        return "unpriced" if call.cost is None else f"${call.cost:,.4f}"
