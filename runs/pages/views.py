from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from projects.access import acting_user
from runs.access import get_run


def run_detail(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = get_run(acting_user(request), run_id)
    return render(request, "runs/detail.html", {"run": run, "project": run.project})
