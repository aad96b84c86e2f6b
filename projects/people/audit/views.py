from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects.models import Role
from projects.people.access import UserRequest, get_project, require_site_admin
from projects.people.audit.forms import FilterForm
from projects.people.audit.models import AuditEntry, AuditQuerySet

ENTRIES_PER_PAGE = 50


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
