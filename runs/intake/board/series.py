"""The tasks that one trigger queues about one thing are a series, and run one at a time.

What is unfinished is worked out from the runs and never stored, so no crash can leave it wrong.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from projects.models import Project
from runs.intake.board.models import Task
from runs.intake.board.tries import last_try, own_tries, tries_by_budget
from runs.landing.delivery.models import TrackedPullRequest
from runs.models import Run

ENDED_PULL_REQUESTS = (TrackedPullRequest.State.MERGED, TrackedPullRequest.State.CLOSED)


@dataclass(frozen=True)
class Unfinished:
    task: Task
    run: Run | None = None
    """The try that is under way, or else the one whose pull request is open."""

    @property
    def standing(self) -> str:
        if self.run is None:
            return "has not started yet"
        if self.run.ended_at:
            return "has a pull request that is still open"
        if self.run.status == Run.Status.AWAITING_REVIEW:
            return "still waits for its review"
        return "is paused" if self.run.status == Run.Status.PAUSED else "is still under way"


def unfinished_in(project: Project, series: str) -> list[Unfinished]:
    """Those that have started, and then those in Ready, each oldest first."""
    # Ready is read first, so that a task which starts meanwhile is not missed by both queries.
    ready = [*project.tasks.in_state(Task.State.READY).filter(series=series).order_by("created_at")]
    started = started_in([Task(project=project, series=series)])
    tasks = {each.task for each in started}
    return started + [Unfinished(task) for task in ready if task not in tasks]


def started_in(tasks: Iterable[Task]) -> list[Unfinished]:
    """What has started and is unfinished in the series of these tasks, oldest first."""
    wanted = {task.series: task.project_id for task in tasks if task.series}
    if not wanted:
        return []
    projects = {*wanted.values()}
    # One that is no longer followed would count as open for ever.
    open_pulls = TrackedPullRequest.objects.filter(
        project__in=projects, project__connection__isnull=False, due_at__isnull=False
    ).exclude(state__in=ENDED_PULL_REQUESTS)
    roots = Run.objects.roots().order_by()
    working = roots.filter(project__in=projects).unfinished().values_list("pk", "budget_id")
    proposed = roots.filter(delivery__tracked__in=open_pulls).values_list("pk", "budget_id")
    budgets = dict(working) | dict(proposed)
    started = Task.objects.filter(series__in=wanted, run__budget_id__in={*budgets.values()})
    started = started.select_related("run").order_by("created_at")
    tries = tries_by_budget({task.run.budget_id for task in started if task.run})
    found = []
    for task in started:
        own = own_tries(tries[task.run.budget_id]) if task.run else []
        if unfinished := [run for run in own if run.pk in budgets]:
            found.append(Unfinished(task, last_try(unfinished)))
    return found
