from django.db.models.signals import pre_delete
from django.dispatch import receiver

from projects.models import Project
from projects.refusals import Conflict


@receiver(pre_delete, sender=Project)
def refuse_while_runs_are_active(instance: Project, **kwargs: object) -> None:
    if instance.runs.unfinished().exists():
        raise Conflict("project_has_active_runs", "Finish or cancel the project's runs first.")
