from django.db import transaction

from projects.access import require_role
from projects.accounts.models import User
from projects.audit.recording import record
from projects.models import Role
from runs.engine.bell import wake_workers
from runs.engine.cancelling import request_cancel
from runs.engine.lease import lock
from runs.models import Run


@transaction.atomic
def cancel_run(user: User, run: Run) -> bool:
    """Returns False if the run had ended already.

    A run that a worker holds ends only once that worker has ended its commands.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    lock(run)
    if run.ended_at:
        return False
    request_cancel(run, "cancelled", by=user.get_username())
    record(user, "run.cancelled", run.project, run, run_id=run.pk)
    wake_workers()
    return True
