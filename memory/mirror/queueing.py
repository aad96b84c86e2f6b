from memory.actors import Actor, Agent
from projects.background import queue_job
from projects.models import Project


def mirror_soon(project: Project, actor: Actor | None = None) -> None:
    """Have a worker bring the files up to date. What an agent writes waits for its run's Scribe."""
    if not isinstance(actor, Agent):
        queue_job("memory.mirror.exporting.refresh_mirror", str(project.pk))
