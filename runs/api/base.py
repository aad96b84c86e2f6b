from uuid import UUID

from rest_framework.request import Request

from projects.access import acting_user
from runs.access import get_run
from runs.models import Run


def run_for(request: Request, run_id: UUID) -> Run:
    return get_run(acting_user(request), run_id)
