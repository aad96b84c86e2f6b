from django.db import transaction
from django.utils import timezone
from django_q.tasks import async_task

from projects.access import require_role
from projects.accounts.models import User
from projects.models import Role
from runs.engine import transitions
from runs.engine.events import emit
from runs.engine.jobs import put_away_run, wake_workers
from runs.engine.walk import CANCELLED
from runs.models import Run


@transaction.atomic
def cancel_run(user: User, run: Run) -> bool:
    """Returns False if the run had ended already.

    A run that a worker holds ends only once that worker has ended its commands.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    run.refresh_from_db(from_queryset=Run.objects.select_for_update())
    if run.ended_at:
        return False
    if not run.cancel_requested_at:
        run.cancel_requested_at = timezone.now()
        run.save(update_fields=["cancel_requested_at"])
        emit(run, "run.cancel_requested", by=user.get_username())
    if run.lease_owner:
        wake_workers()
    else:
        transitions.end(run, CANCELLED)
        async_task(put_away_run, run.pk)
    return True
