from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from projects import actions, members
from projects.access import acting_user
from projects.models import Membership, Project, Role


@admin.register(Project)
class ProjectAdmin(admin.ModelAdmin[Project]):
    list_display = ["name", "origin", "default_branch", "working_directory", "created_at"]
    list_filter = ["origin"]
    search_fields = ["name", "working_directory", "source_repository"]
    readonly_fields = [
        "origin",
        "source_repository",
        "working_directory",
        "default_workflow_id",
        "allowed_workflow_ids",
        "source_blueprint_id",
        "model",
        "created_by",
        "created_at",
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return Project.objects.accessible_to(acting_user(request))

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("projects:new")

    def save_model(
        self, request: HttpRequest, obj: Project, form: forms.Form, change: bool
    ) -> None:
        # The form has already written to `obj`; the action compares with what is stored.
        stored = Project.objects.get(pk=obj.pk)
        actions.update_project(acting_user(request), stored, **form.cleaned_data)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Runs and their records are read-only here, which must not block deleting a project."""
        kept = [f"{project} (its repository stays at {project.path})" for project in objs]
        return kept, {"projects": len(kept)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Project) -> None:
        actions.delete_project(acting_user(request), obj)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Project]) -> None:
        for project in queryset:
            self.delete_model(request, project)


@admin.register(Membership)
class MembershipAdmin(admin.ModelAdmin[Membership]):
    list_display = ["user", "project", "role"]
    list_filter = ["role"]
    search_fields = ["user__username", "project__name"]
    autocomplete_fields = ["project", "user"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Membership]:
        return Membership.objects.filter(
            project__in=Project.objects.accessible_to(acting_user(request))
        )

    def get_readonly_fields(self, request: HttpRequest, obj: Membership | None = None) -> list[str]:
        return ["project", "user"] if obj else []

    def save_model(
        self, request: HttpRequest, obj: Membership, form: forms.Form, change: bool
    ) -> None:
        user, role = acting_user(request), Role(obj.role)
        if change:
            members.change_role(user, obj, role)
        else:
            obj.pk = members.add_member(user, obj.project, obj.user.username, role).pk

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        members.remove_member(acting_user(request), obj)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Membership]) -> None:
        for membership in queryset:
            self.delete_model(request, membership)
