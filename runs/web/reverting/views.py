from uuid import UUID

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from projects.models import Role
from projects.people.access import UserRequest
from runs.actions.reverting import revert_run
from runs.web.access import get_run
from runs.web.pages.controls import show


@require_POST
def revert(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    return show(request, revert_run(request.user, run))
