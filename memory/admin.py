"""Memory is read here. Its writes carry rules of trust, so the admin too goes through actions."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from memory.agent_memory.actions import approve_memory, archive_memory
from memory.decisions.inbox import merge_entry, reject_entry
from memory.decisions.ledger import approve_decision
from memory.models import (
    CoreContext,
    Decision,
    DecisionRevision,
    InboxEntry,
    Memory,
    MemoryRevision,
    Message,
    RunLog,
    Session,
)
from projects.access import acting_user
from projects.admin_access import RecordAdmin
from projects.refusals import Refusal


def for_each(act: Callable[[Any, Any], object], description: str) -> Any:
    @admin.action(description=description)
    def run(model_admin: RecordAdmin, request: HttpRequest, rows: QuerySet[Any]) -> None:
        for row in rows:
            try:
                act(acting_user(request), row)
            except Refusal as refusal:
                messages.error(request, f"{row}: {refusal.message}")

    run.__name__ = act.__name__
    return run


class DecisionRevisionInline(admin.TabularInline[DecisionRevision, Decision]):
    model = DecisionRevision


class MemoryRevisionInline(admin.TabularInline[MemoryRevision, Memory]):
    model = MemoryRevision


@admin.register(InboxEntry)
class InboxEntryAdmin(RecordAdmin):
    list_display = ["title", "project", "type", "author", "status", "created_at"]
    list_filter = ["status", "type", "provenance"]
    search_fields = ["title", "content", "author"]
    actions = [
        for_each(merge_entry, "Merge selected entries"),
        for_each(reject_entry, "Reject selected entries"),
    ]


@admin.register(Decision)
class DecisionAdmin(RecordAdmin):
    list_display = ["title", "project", "type", "status", "trust", "created_at"]
    list_filter = ["status", "type", "trust"]
    search_fields = ["title", "content"]
    inlines = [DecisionRevisionInline]
    actions = [for_each(approve_decision, "Approve selected decisions")]


@admin.register(Memory)
class MemoryAdmin(RecordAdmin):
    list_display = ["__str__", "project", "agent_name", "type", "importance", "trust"]
    list_filter = ["trust", "type", "importance", "provenance", "is_archived"]
    search_fields = ["content", "tags", "agent_name"]
    inlines = [MemoryRevisionInline]
    actions = [
        for_each(approve_memory, "Approve selected memories"),
        for_each(archive_memory, "Archive selected memories"),
    ]


@admin.register(CoreContext)
class CoreContextAdmin(RecordAdmin):
    list_display = ["project", "updated_by", "updated_at"]


@admin.register(Session)
class SessionAdmin(RecordAdmin):
    list_display = ["__str__", "project", "run_id", "started_at", "ended_at"]


@admin.register(Message)
class MessageAdmin(RecordAdmin):
    list_display = ["__str__", "project", "status", "created_at"]
    list_filter = ["status"]
    search_fields = ["content", "sender", "recipient"]


@admin.register(RunLog)
class RunLogAdmin(RecordAdmin):
    list_display = ["title", "project", "outcome", "filed_at", "failure"]
    search_fields = ["title", "summary"]
