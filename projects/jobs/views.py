"""The progress card. Once the job completes, it reloads the page that included it."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from projects.jobs import actions
from projects.jobs.models import Status
from projects.people.access import UserRequest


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
