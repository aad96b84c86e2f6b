from django_q.tasks import async_task

from memory.actors import Actor, Agent
from projects.models import Project


def mirror_soon(project: Project, actor: Actor | None = None) -> None:
    """Have a worker bring the files up to date. What an agent writes waits for its run's Scribe."""
    if not isinstance(actor, Agent):
        async_task("memory.mirror.exporting.refresh_mirror", str(project.pk))
