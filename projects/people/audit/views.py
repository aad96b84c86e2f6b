import json
from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects.models import Role
from projects.people.access import UserRequest, get_project, require_site_admin
from projects.people.audit.models import AuditEntry, AuditQuerySet, label_of

DATE = forms.DateInput(attrs={"type": "date"})
ENTRIES_PER_PAGE = 50


class FilterForm(forms.Form):
    """Its choices come from the entries that the reader may see, and so reveal no others."""

    q = forms.CharField(label="Search", required=False, max_length=200)
    since = forms.DateField(label="From", required=False, widget=DATE)
    until = forms.DateField(label="To", required=False, widget=DATE)

    def __init__(self, entries: AuditQuerySet, data: Any) -> None:
        super().__init__(data)
        self.entries = entries
        actors, actions = self._values("actor_name"), self._values("action")
        self.fields["actor"] = forms.ChoiceField(
            label="Who", required=False, choices=[("", "Anyone"), *((a, a) for a in actors)]
        )
        self.fields["action"] = forms.ChoiceField(
            label="What",
            required=False,
            choices=[("", "Anything"), *((a, label_of(a)) for a in actions)],
        )
        self.order_fields(["q", "actor", "action"])

    def matches(self) -> AuditQuerySet:
        if not self.is_valid():
            return self.entries.none()
        given = self.cleaned_data
        lookups = {
            "actor_name": given["actor"],
            "action": given["action"],
            "created_at__date__gte": given["since"],
            "created_at__date__lte": given["until"],
        }
        found = self.entries.filter(**{name: value for name, value in lookups.items() if value})
        for word in given["q"].split():
            found = found.filter(
                Q(target__icontains=word)
                | Q(project_name__icontains=word)
                | Q(actor_name__icontains=word)
                | Q(action__icontains=word)
                | Q(details__icontains=word)
                | Q(details__icontains=json.dumps(word)[1:-1])  # SQLite keeps JSON's escapes.
            )
        return found

    def _values(self, field: str) -> list[str]:
        values = self.entries.order_by(field).values_list(field, flat=True).distinct()
        return [value for value in values if value]


@require_safe
def project_log(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    entries = AuditEntry.objects.accessible_to(request.user).filter(project=project)
    return render(
        request,
        "projects/people/audit/project.html",
        {"project": project, **_log(request, entries)},
    )


@require_safe
def site_log(request: UserRequest) -> HttpResponse:
    user = request.user
    require_site_admin(user)
    return render(
        request,
        "projects/people/audit/site.html",
        _log(request, AuditEntry.objects.accessible_to(user)),
    )


def _log(request: UserRequest, entries: AuditQuerySet) -> dict[str, object]:
    form = FilterForm(entries, request.GET)
    page = Paginator(form.matches(), ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    return {"form": form, "page": page}
