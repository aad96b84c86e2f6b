from datetime import datetime

from projects.actions import create_project
from projects.models import Project
from projects.people.accounts.models import User
from projects.repository.git import Repository
from runs.actions.starting import start_run
from runs.agents.demo.repository import FILES, TASK
from runs.models import Run


def start_demo(user: User, *, attended_until: datetime | None = None) -> Run:
    """Make a fresh demo project, and run ``bug-fix`` on it."""
    project = create_project(user, name="Demo: split the bill", origin=Project.Origin.DEMO)
    Repository(project.path).commit_files(FILES, "Split a bill between friends")
    return start_run(user, project, TASK, "bug-fix", attended_until=attended_until)
