from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects.people.access import UserRequest
from runs.web.access import get_run
from runs.web.diff.comparison import Comparison


@require_safe
def diff(request: UserRequest, run_id: UUID, token: str, start: int = 0) -> HttpResponse:
    """The list of changed files from ``start`` on, or with ``?path=`` the lines of one."""
    comparison = Comparison.from_token(get_run(request.user, run_id), token, start)
    context = {"comparison": comparison, "unfolded": True}
    if (path := request.GET.get("path")) is None:
        return render(request, "runs/web/diff/files.html", context)
    patch = comparison.patch(path)
    return render(request, "runs/web/diff/patch.html", {**context, "path": path, "patch": patch})
