from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects.models import Project
from projects.people.access import UserRequest, get_project
from projects.refusals import Refusal
from runs.ops.insights.figures import DEFAULT_PERIOD, PERIODS, figures_for, real_projects


@require_safe
def project_insights(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    context = _dashboard(request, Project.objects.filter(pk=project.pk))
    return render(request, "runs/ops/insights/project.html", {"project": project, **context})


@require_safe
def all_insights(request: UserRequest) -> HttpResponse:
    context = _dashboard(request, real_projects(request.user))
    return render(request, "runs/ops/insights/all.html", context)


def _dashboard(request: UserRequest, projects: QuerySet[Project]) -> dict[str, object]:
    offered = {str(days): days for days in PERIODS}
    days = offered.get(request.GET.get("days", str(DEFAULT_PERIOD)))
    if days is None:
        raise Refusal("invalid_period", f"The period is one of {', '.join(offered)} days.")
    return {"figures": figures_for(projects, days), "days": days, "periods": PERIODS}
