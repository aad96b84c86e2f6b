from django.contrib import admin

from projects.admin_access import RecordAdmin
from runs.checks.trials.models import Result, Trial


class ResultInline(admin.StackedInline[Result, Trial]):
    model = Result


@admin.register(Trial)
class TrialAdmin(RecordAdmin):
    list_display = ["project", "branch", "status", "started_by", "created_at"]
    list_filter = ["status"]
    list_select_related = ["project", "started_by"]
    inlines = [ResultInline]
