from memory.actors import Actor, Agent
from memory.mirror.exporting import refresh_mirror
from projects.jobs.tasks import Task
from projects.models import Project

REFRESH_MIRROR = Task("refresh_mirror", refresh_mirror, at_once=2)


def mirror_soon(project: Project, actor: Actor | None = None) -> None:
    """Have a worker bring the files up to date. What an agent writes waits for its run's Scribe."""
    if not isinstance(actor, Agent):
        REFRESH_MIRROR.queue(project.pk)
