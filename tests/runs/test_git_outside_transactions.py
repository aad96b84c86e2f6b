"""On SQLite a transaction holds up every other writer, so no git runs in one."""

from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from projects.repository.git import Git
from runs.actions import cancel_run, follow_up_run, retry_run
from runs.actions.forking import fork_run
from runs.checks.trials.actions import run_trial, start_trial
from runs.intake.automation import actions as automation
from runs.intake.automation.models import Firing, Timetable
from runs.intake.automation.schedules import fire_due
from runs.intake.board.actions import capture_task
from runs.intake.board.pickup import pick_up
from runs.models import Run
from runs.ops.retention import sweep
from tests.support.workflows import notes

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def git_in_transactions(monkeypatch):
    found, start = [], Git.start

    def watched(git, *arguments):
        if connection.in_atomic_block:
            found.append(arguments[0])
        return start(git, *arguments)

    monkeypatch.setattr(Git, "start", watched)
    return found


def test_pickup(owner, project, team, git_in_transactions):
    capture_task(owner, project, "Add a greeting", ready=True)

    pick_up()

    assert (Run.objects.count(), git_in_transactions) == (1, [])


def test_a_schedule(owner, project, checkout, git_in_transactions):
    trigger = "trigger: {type: schedule, interval: daily, time_of_day: '09:00'}\n"
    checkout.write({".agentweaver/workflows/notes.yaml": notes("notes", root=trigger)})
    automation.activate(owner, project)
    Timetable.objects.update(settled_until=timezone.now() - timedelta(days=1))

    fire_due()

    assert (Firing.objects.get().outcome, git_in_transactions) == ("fired", [])


@pytest.mark.parametrize("begin", [start_trial, run_trial])
def test_a_trial(owner, project, git_in_transactions, begin):
    begin(owner, project, [], ["true"])

    assert (project.trials.count(), git_in_transactions) == (1, [])


def test_clearing_old_runs_away(project, checkout, settings, git_in_transactions):
    settings.AGENTWEAVER_KEEP_BRANCHES_DAYS = 1
    long_ago = timezone.now() - timedelta(days=2)
    run = Run.objects.create(project=project, ended_at=long_ago, head_commit=checkout.head)
    checkout.git("branch", run.worktree_branch)

    assert (sweep(), git_in_transactions) == ({"refs": 1}, [])


@pytest.mark.parametrize(
    "go_on",
    [
        retry_run,
        lambda user, run: follow_up_run(user, run, "And a farewell"),
        lambda user, run: fork_run(user, run.steps.first()),
    ],
    ids=["retry", "follow-up", "fork"],
)
def test_going_on_from_an_ended_run(owner, in_review, git_in_transactions, go_on):
    cancel_run(owner, in_review)
    git_in_transactions.clear()

    again = go_on(owner, in_review)

    assert (again.status, git_in_transactions) == ("pending", [])
