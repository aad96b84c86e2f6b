import pytest
from django.utils import timezone

from runs.intake.board import actions
from runs.intake.board.columns import read_board
from runs.models import Run


@pytest.fixture
def capture(project, owner):
    def capture_one(title="Add a greeting", user=owner, **options):
        return actions.capture_task(user, project, title, **options)[0]

    return capture_one


@pytest.fixture
def titles(project):
    """``titles()`` maps each column that has cards to their titles, from the top."""
    return lambda: {
        stage.value: [card.title for card in column.cards]
        for stage, column in read_board(project).items()
        if column.cards
    }


@pytest.fixture
def make_run(project, owner):
    """A run in any state, without the seconds it takes to drive one there."""

    def make(task="Elsewhere", status="in_progress", asks="", message="May I?", **fields):
        wake_at = fields.pop("wake_at", None)
        if status in ("merged", "completed", "failed", "declined", "cancelled"):
            fields["ended_at"] = timezone.now()
        if asks:
            fields["status_reason"] = asks
            status = "paused"
        defaults = {"project": project, "created_by": owner}
        run = Run.objects.create(task=task, status=status, **defaults | fields)
        if asks:
            step = run.steps.create(node_id="work", visit=1, kind="agent", label="Work")
            run.requests.create(step=step, key="k", kind=asks, message=message, wake_at=wake_at)
        return run

    return make
