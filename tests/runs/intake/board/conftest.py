import pytest

from runs.intake.board import actions
from runs.intake.board.columns import read_board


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
def again(make_run):
    """``again(run, status)`` is a retry of the run, or a follow-up if the run succeeded."""

    def make(run, status, **fields):
        link = "retried_from" if run.is_unsuccessful else "follows"
        return make_run(run.task, status, budget_id=run.budget_id, **{link: run}, **fields)

    return make
