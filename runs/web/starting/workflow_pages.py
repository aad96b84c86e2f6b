"""What the library and the editor ask of runs, through their slots."""

from collections.abc import Mapping
from uuid import UUID

from projects.models import Project
from projects.people.accounts.models import User
from runs.actions import start_run
from workflows.library.entries import Entry


def start_as_drawn(
    user: User, project: Project, task: str, entry: Entry, inputs: Mapping[str, object]
) -> UUID:
    return start_run(user, project, task, entry, inputs=inputs).pk
