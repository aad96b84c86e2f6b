from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from projects.models import Role
from projects.people.access import UserRequest
from projects.refusals import refusals_on
from runs.actions.forking import fork_run, require_forkable
from runs.actions.forks.comparing import sides_of
from runs.actions.forks.points import fork_point
from runs.web.access import get_run
from runs.web.diff.comparison import Comparison
from runs.web.starting.forms import ForkForm


@require_http_methods(["GET", "HEAD", "POST"])
def fork(request: UserRequest, run_id: UUID, step_id: int) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    step = get_object_or_404(run.steps, pk=step_id)
    require_forkable(step)
    point = fork_point(step)
    form = ForkForm(point, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            return redirect(fork_run(request.user, step, **form.cleaned_data))
    context = {"project": run.project, "run": run, "step": step, "point": point, "form": form}
    return render(request, "runs/web/forks/new.html", context)


@require_safe
def compare(request: UserRequest, run_id: UUID, other_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id)
    first, second = sides = sides_of(run, other_id)
    context = {
        "project": run.project,
        "run": run,
        "sides": sides,
        "point": first.point,
        "changes": [
            (side.run, Comparison(side.run, name, *side.run.diff_range, takes_comments=False))
            for name, side in (("first", first), ("second", second))
        ],
        "are_alike": run.tree_hash == second.run.tree_hash,
    }
    return render(request, "runs/web/forks/compare.html", context)
