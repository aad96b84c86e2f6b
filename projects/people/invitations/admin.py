from django.contrib import admin
from django.http import HttpRequest

from projects.admin_access import ProjectAdminMixin
from projects.people.access import acting_user
from projects.people.invitations import actions
from projects.people.invitations.models import Invitation


@admin.register(Invitation)
class InvitationAdmin(ProjectAdminMixin):
    """A link is shown once, where it is made. Here it can be listed and revoked."""

    writes = ["delete"]
    list_display = ["__str__", "project", "role", "invited_by", "expires_at"]
    search_fields = ["email"]

    def delete_model(self, request: HttpRequest, obj: Invitation) -> None:
        actions.revoke(acting_user(request), obj)
