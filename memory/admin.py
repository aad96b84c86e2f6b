"""Memory is read here. Its writes carry rules of trust, so the admin too goes through actions."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from memory.agent_memory.actions import approve_memory, archive_memory, edit_memory
from memory.context.models import lock_memory
from memory.decisions.inbox import merge_entry, reject_entry
from memory.decisions.ledger import approve_decision, revise_decision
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
from projects.admin_access import ProjectAdminMixin, Purgeable, ReadOnlyInline, for_each
from projects.people.access import acting_user
from projects.web.editing import Lock


class RevisedAdmin(Purgeable, ProjectAdminMixin):
    writes = ["change"]
    editable: list[str] = []

    def locks(self, row: Any) -> list[Lock]:
        return [partial(lock_memory, row.project)]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [field.name for field in self.opts.fields if field.name not in self.editable]


class DecisionRevisionInline(ReadOnlyInline, admin.TabularInline[DecisionRevision, Decision]):
    model = DecisionRevision


class MemoryRevisionInline(ReadOnlyInline, admin.TabularInline[MemoryRevision, Memory]):
    model = MemoryRevision


@admin.register(InboxEntry)
class InboxEntryAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["title", "project", "type", "author", "status", "created_at"]
    list_filter = ["status", "type", "provenance"]
    search_fields = ["title", "content", "author"]
    actions = [
        for_each(merge_entry, "Merge selected entries"),
        for_each(reject_entry, "Reject selected entries"),
    ]


@admin.register(Decision)
class DecisionAdmin(RevisedAdmin):
    editable = ["title", "content", "rationale", "status"]
    list_display = ["title", "project", "type", "status", "trust", "created_at"]
    list_filter = ["status", "type", "trust"]
    search_fields = ["title", "content"]
    inlines = [DecisionRevisionInline]
    actions = [for_each(approve_decision, "Approve selected decisions")]

    def save_model(
        self, request: HttpRequest, obj: Decision, form: forms.Form, change: bool
    ) -> None:
        revise_decision(acting_user(request), obj, **form.cleaned_data)


@admin.register(Memory)
class MemoryAdmin(RevisedAdmin):
    editable = ["type", "importance", "content", "tags"]
    list_display = ["__str__", "project", "agent_name", "type", "importance", "trust"]
    list_filter = ["trust", "type", "importance", "provenance", "is_archived"]
    search_fields = ["content", "tags", "agent_name"]
    inlines = [MemoryRevisionInline]
    actions = [
        for_each(approve_memory, "Approve selected memories"),
        for_each(archive_memory, "Archive selected memories"),
    ]

    def save_model(self, request: HttpRequest, obj: Memory, form: forms.Form, change: bool) -> None:
        edit_memory(acting_user(request), obj, **form.cleaned_data)


@admin.register(CoreContext)
class CoreContextAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["project", "updated_by", "updated_at"]


@admin.register(Session)
class SessionAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["__str__", "project", "run_id", "started_at", "ended_at"]


@admin.register(Message)
class MessageAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["__str__", "project", "status", "created_at"]
    list_filter = ["status"]
    search_fields = ["content", "sender", "recipient"]


@admin.register(RunLog)
class RunLogAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["title", "project", "outcome", "filed_at", "failure"]
    search_fields = ["title", "summary"]
