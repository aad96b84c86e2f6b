from django.db import transaction
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver

from projects.models import Project
from projects.refusals import Conflict
from projects.repository.forge.models import Connection
from projects.settings.signals import budget_changed
from runs.engine.cancelling import cancelled_while_idle
from runs.engine.transitions import status_changed
from runs.engine.waits.budget_waits import free_budget_waits
from runs.engine.waits.wakeup import wake_workers
from runs.intake.forge.polling import look_after_connecting, look_after_run
from runs.models import PendingRequest, Run
from runs.ops.callbacks.announcing import announce_status
from runs.worker.cleanup import clean_up
from runs.worker.jobs import CLEAN_UP


@receiver(pre_delete, sender=Project)
def wind_up_runs(instance: Project, **kwargs: object) -> None:
    """Leave no worktree of ours registered in the repository."""
    if instance.runs.unfinished().exists():
        raise Conflict("project_has_active_runs", "Finish or cancel the project's runs first.")
    for run in instance.runs.filter(status=Run.Status.CANCELLED):
        clean_up(run)


@receiver(status_changed)
def queue_callbacks(run: Run, **kwargs: object) -> None:
    announce_status(run)


@receiver(status_changed)
def tell_pull_request(run: Run, **kwargs: object) -> None:
    if run.ended_at and run.follows_id:
        look_after_run(run)


@receiver(post_save, sender=Connection)
def resume_polling(instance: Connection, **kwargs: object) -> None:
    look_after_connecting(instance)


@receiver(cancelled_while_idle)
def queue_putting_away(run: Run, **kwargs: object) -> None:
    CLEAN_UP.queue(run.pk)


@receiver(budget_changed)
def wake_runs_with_budget_left(project: Project | None, **kwargs: object) -> None:
    """One raise serves every run that waits for that budget."""
    requests = PendingRequest.objects.all()
    requests = requests.filter(run__project=project) if project else requests

    def wake() -> None:
        if free_budget_waits(requests):
            wake_workers()

    wake()
    transaction.on_commit(wake, robust=True)  # For a run that has paused in the meantime.
