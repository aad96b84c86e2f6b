from uuid import UUID

from django.shortcuts import get_object_or_404

from projects.people.access import get_project
from projects.people.accounts.models import User
from runs.intake.board.models import Task


def get_task(user: User, project_id: UUID, task_id: UUID) -> Task:
    """A task that the user may see. The actions check whether they may also change it."""
    return get_object_or_404(get_project(user, project_id).tasks, pk=task_id)
