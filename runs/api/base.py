from projects.models import Project
from projects.rest.views import ProjectView
from runs.access import get_run
from runs.models import Run


class RunView(ProjectView):
    """A view below a run, which is in reach for the members of its project."""

    run: Run

    def find_project(self) -> Project:
        self.run = get_run(self.user, self.kwargs["run_id"])
        return self.run.project
