"""Who may do what in the admin. A model is a site admin's unless it takes ``ProjectAdminMixin``."""

from collections.abc import Callable, Collection
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import get_fields_from_path
from django.db import models, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from projects.models import Project, Role
from projects.people.access import acting_user
from projects.people.admin_site import owns_a_project
from projects.people.audit.recording import record
from projects.refusals import Refusal, refusals_on
from projects.web.editing import EditMixin, Lock, locked


class Unwritable:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnly(Unwritable):
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnlyInline(ReadOnly):
    """Whoever may see the parent may see these rows."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True


class BaseAdmin(admin.ModelAdmin[Any]):
    """Lets ``save_model`` and ``delete_model`` call actions."""

    view_on_site = False

    def locks(self, row: Any) -> list[Lock]:
        """What the action that saves this row locks first. See ``projects.web.editing.locked``."""
        return [row.project.lock] if hasattr(row, "project") else []

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """Django saves a change in one transaction, so these locks last until it is done."""
        row = super().get_object(request, *args, **kwargs)
        if row is None or not self.has_change_permission(request, row):
            return row
        with locked(request, *self.locks(row), row):
            return row

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """After a refusal, show the form again with what was typed."""
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refusal as refusal:
            vars(request)["refusal"] = refusal
            return super().changeform_view(request, *args, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        response = super().render_change_form(request, context, *args, **kwargs)
        if isinstance(form := context["adminform"].form, EditMixin):
            response.status_code = form.status_code
        return response

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)

        def clean(self: forms.BaseForm) -> None:
            with refusals_on(self):
                raise vars(request)["refusal"]

        methods = {"clean": clean} if "refusal" in vars(request) else {}
        return type(form.__name__, (EditMixin, form) if kwargs.get("change") else (form,), methods)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            self.delete_model(request, row)


class SiteAdminOnly(BaseAdmin):
    """These rows span every project, so a model permission is not enough to reach them."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_module_permission = has_add_permission = has_view_permission
    has_change_permission = has_delete_permission = has_view_permission


class Purgeable(BaseAdmin):
    """No page deletes these rows. A site admin can, such as to be rid of a pasted secret."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def delete_model(self, request: HttpRequest, obj: models.Model) -> None:
        row = f"{self.opts.verbose_name} {obj.pk}"
        record(request.user, "admin.row_deleted", getattr(obj, "project", None), row)
        obj.delete()


class RecordAdmin(Unwritable, Purgeable, SiteAdminOnly):
    """For rows that say what happened: they can be read and deleted, never written."""


class ProjectAdminMixin(BaseAdmin):
    """Shows an owner their projects' rows, and no others in any list, filter or choice.

    Django finds every row that it shows, edits or acts on through ``get_queryset``.
    """

    project_path = "project"
    """The lookup from a row to its project."""
    writes: Collection[str] = ()
    """Which of add, change and delete are offered. Each must be carried out by an action."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows, user = super().get_queryset(request), acting_user(request)
        if user.is_superuser:  # Who also sees the rows that belong to no project.
            return rows
        owned = Project.objects.accessible_to(user, Role.OWNER).values("pk")
        return rows.filter(**{f"{self.project_path}__in": owned})

    def has_module_permission(self, request: HttpRequest) -> bool:
        return owns_a_project(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return owns_a_project(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" in self.writes and owns_a_project(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "change" in self.writes and owns_a_project(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "delete" in self.writes and owns_a_project(request)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        """Django's filter on a relation would list every row of the other table."""
        by_project = ["project"] if self.project_path == "project" else []
        return [
            (each, admin.RelatedOnlyFieldListFilter)
            if isinstance(each, str) and get_fields_from_path(self.model, each)[-1].is_relation
            else each
            for each in [*by_project, *super().get_list_filter(request)]
        ]

    def get_field_queryset(self, db: str | None, db_field: Any, request: Any) -> QuerySet[Any]:
        """A relation's choices are the rows that the reader could list."""
        model = db_field.related_model
        if self.admin_site.is_registered(model):
            other = self.admin_site.get_model_admin(model)
            if other.has_view_permission(request):
                return other.get_queryset(request)
        return QuerySet(model).none()


def for_each(act: Callable[[Any, Any], object], description: str) -> Any:
    """A bulk action that calls ``act(user, row)``, and says what it refused."""

    @admin.action(description=description)
    def run(model_admin: BaseAdmin, request: HttpRequest, rows: QuerySet[Any]) -> None:
        done = 0
        for row in rows:
            try:
                act(acting_user(request), row)
            except Refusal as refusal:
                messages.error(request, f"{row}: {refusal.message}")
            else:
                done += 1
        if done:
            messages.success(request, f"Done for {done} of {len(rows)}.")

    run.__name__ = act.__name__
    return run
