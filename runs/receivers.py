from django.db.models.signals import pre_delete
from django.dispatch import receiver

from projects.models import Project
from projects.refusals import Conflict
from runs.engine.cleanup import put_away
from runs.models import Run


@receiver(pre_delete, sender=Project)
def wind_up_runs(instance: Project, **kwargs: object) -> None:
    """Leave no worktree of ours registered in the repository."""
    if instance.runs.unfinished().exists():
        raise Conflict("project_has_active_runs", "Finish or cancel the project's runs first.")
    for run in instance.runs.filter(status=Run.Status.CANCELLED):
        put_away(run)
