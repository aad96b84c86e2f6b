"""Nothing is switched on: what an owner agrees to cannot be agreed to for them here."""

from django.contrib import admin

from projects.admin_access import ProjectAdminMixin, Purgeable, RecordAdmin, for_each
from projects.people.accounts.models import User
from runs.intake.automation import actions
from runs.intake.automation.models import Automation, Consent, Firing, Receipt, Timetable, Webhook


def deactivate(user: User, automation: Automation) -> None:
    actions.deactivate(user, automation.project)


@admin.register(Automation)
class AutomationAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["project", "activated_at", "activated_by", "anyone_may_comment"]
    actions = [for_each(deactivate, "Stop the triggers of the selected projects")]


@admin.register(Consent)
class ConsentAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["project", "workflow_id", "given_by", "given_at"]


@admin.register(Timetable)
class TimetableAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["project", "workflow_id", "settled_until"]


@admin.register(Webhook)
class WebhookAdmin(RecordAdmin):
    list_display = ["project", "workflow_id", "updated_at"]


@admin.register(Receipt)
class ReceiptAdmin(RecordAdmin):
    list_display = ["delivery_id", "received_at"]
    search_fields = ["delivery_id"]


@admin.register(Firing)
class FiringAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["created_at", "project", "workflow_id", "cause", "outcome", "reason_code"]
    list_filter = ["outcome", "source"]
    search_fields = ["workflow_id", "subject"]
