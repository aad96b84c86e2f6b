from django.db import transaction

from projects.access import require_role
from projects.accounts.models import User
from projects.models import Role
from projects.refusals import Conflict
from runs.actions.retrying import launch_again
from runs.actions.starting import checked_task
from runs.engine.lease import lock
from runs.models import Run


@transaction.atomic
def follow_up_run(user: User, run: Run, prompt: str) -> Run:
    """Continue an ended run in a new one, which has its workflow, budget, files and history.

    It has none of its proofs, so whatever has not landed yet owes every gate again.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    lock(run)
    if not run.can_be_followed_up:
        message = "Only a run that has ended takes a follow-up, and not a child or the demo."
        raise Conflict("run_not_continuable", message)
    if Run.objects.roots().unfinished().filter(budget_id=run.budget_id).exists():
        raise Conflict("follow_up_in_progress", "A follow-up or a retry of this run is under way.")
    return launch_again(user, run, task=checked_task(prompt), follows=run)
