from django.db import transaction
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone

from projects.budgets.signals import budget_changed
from projects.models import Project
from projects.refusals import Conflict
from runs.engine.cleanup import put_away
from runs.engine.jobs import wake_workers
from runs.models import PendingRequest, Run


@receiver(pre_delete, sender=Project)
def wind_up_runs(instance: Project, **kwargs: object) -> None:
    """Leave no worktree of ours registered in the repository."""
    if instance.runs.unfinished().exists():
        raise Conflict("project_has_active_runs", "Finish or cancel the project's runs first.")
    for run in instance.runs.filter(status=Run.Status.CANCELLED):
        put_away(run)


@receiver(budget_changed)
@transaction.atomic
def wake_runs_with_budget_left(project: Project | None, **kwargs: object) -> None:
    """One raise serves every run that waits for that budget."""
    waits = PendingRequest.objects.filter(kind=PendingRequest.Kind.BUDGET_EXCEEDED, closed_at=None)
    waits = waits.filter(run__project=project) if project else waits
    freed = [
        wait.run_id
        for wait in waits.select_related("run__project")
        if not wait.allowance().is_spent
    ]
    # Whoever holds a parked run's row is already answering or cancelling it.
    parked = Run.objects.unfinished().filter(pk__in=freed, lease_owner="")
    unheld = list(
        parked.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)
    )
    if Run.objects.filter(pk__in=unheld).update(claimable_at=timezone.now()):
        wake_workers()
