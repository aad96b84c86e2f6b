from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from projects.admin_access import ProjectAdminMixin, for_each
from projects.people.access import acting_user
from projects.people.accounts.models import User
from projects.refusals import Refusal
from runs.agents.tool_servers import actions
from runs.agents.tool_servers.forms import PatternsField
from runs.agents.tool_servers.models import ToolServer


def test_connection(user: User, server: ToolServer) -> None:
    actions.try_server(user, server)
    if server.problem:
        raise Refusal("unreachable", server.problem)


@admin.register(ToolServer)
class ToolServerAdmin(ProjectAdminMixin):
    writes = ("change", "delete")
    list_display = ["name", "project", "place", "is_enabled", "needs_approval", "tested_at"]
    list_filter = ["is_enabled", "needs_approval", "trusts_hints", "allow_private"]
    list_select_related = ["project"]
    readonly_fields = ["project", *ToolServer.PLACE, "secret_names", "tested_at", "problem"]
    fields = [*readonly_fields, *ToolServer.SETTINGS]
    actions = [for_each(test_connection, "Test the connection")]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "allowed_tools":
            return PatternsField()
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: ToolServer, form: Any, change: bool) -> None:
        stored = ToolServer.objects.get(pk=obj.pk)
        actions.change_server(acting_user(request), stored, **form.cleaned_data)

    def delete_model(self, request: HttpRequest, obj: ToolServer) -> None:
        actions.remove_server(acting_user(request), obj)
