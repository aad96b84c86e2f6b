"""The progress card. Once the job completes, it reloads the page that included it."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from projects.jobs import actions
from projects.jobs.models import Status
from projects.people.access import UserRequest


def earlier_input(request: UserRequest, **scope: object) -> dict[str, Any]:
    """What the job that ``?edit=`` names was asked, for the form that starts such a job."""
    if "edit" not in request.GET:
        return {}
    try:
        job_id = UUID(request.GET["edit"])
    except ValueError:
        raise Http404 from None
    return dict(actions.get_job(request.user, job_id, **scope).input)


@require_GET
def progress(request: UserRequest, job_id: UUID) -> HttpResponse:
    job = actions.get_job(request.user, job_id)
    if job.status == Status.COMPLETED:
        return HttpResponseClientRefresh()
    return render(request, "projects/jobs/progress.html", {"job": job})


@require_POST
def cancel(request: UserRequest, job_id: UUID) -> HttpResponse:
    job = actions.get_job(request.user, job_id)
    actions.cancel_job(request.user, job)
    return render(request, "projects/jobs/progress.html", {"job": job})


@require_POST
def retry(request: UserRequest, job_id: UUID) -> HttpResponse:
    job = actions.get_job(request.user, job_id)
    actions.retry_job(request.user, job)
    return render(request, "projects/jobs/progress.html", {"job": job})
