import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from projects.refusals import Refusal
from runs.actions import cancel_run, retry_run
from runs.intake.board import actions
from runs.intake.board.columns import MAX_ENDED_CARDS, Stage, active_runs, read_board
from runs.intake.board.pickup import pick_up
from runs.models import Run

pytestmark = pytest.mark.postgresql


@pytest.mark.parametrize(
    ("fields", "column"),
    [
        ({"status": "pending"}, "active"),
        ({"asks": "workflow_child_work"}, "active"),
        ({"asks": "rate_limited", "wake_at": timezone.now()}, "active"),
        ({"asks": "review"}, "human-review"),
        ({"asks": "budget_exceeded"}, "human-review"),
        ({"status": "failed"}, "problems"),
        ({"status": "merged"}, "done"),
        ({"status": "cancelled"}, "done"),
    ],
)
def test_a_run_from_elsewhere_stands_where_its_state_puts_it(make_run, titles, fields, column):
    make_run(**fields)
    assert titles() == {column: ["Elsewhere"]}


def test_a_child_has_no_card_and_asks_its_question_on_its_parents(
    client, project, owner, make_run, titles
):
    parent = make_run("Parent", asks="workflow_child_work")
    child = make_run("Child", parent=parent, asks="question", message="Which <b>port</b>?")
    make_run("Sibling", "failed", parent=parent)
    client.force_login(owner)

    page = client.get(f"/projects/{project.pk}/board/").text

    assert titles() == {"human-review": ["Parent"]}
    assert "Which &lt;b&gt;port&lt;/b&gt;?" in page
    assert f'href="{child.get_absolute_url()}">Answer<' in page


def test_a_card_follows_its_run_through_retries(project, owner, start, capture, titles):
    task = capture(
        "A title that is longer than any run's own title is allowed to be " * 2, ready=True
    )
    pick_up()
    task.refresh_from_db()
    first = task.run
    cancel_run(owner, first)
    cancel_run(owner, retry_run(owner, first))
    assert titles() == {"done": [task.title]}
    actions.archive_task(owner, task)
    assert titles() == {}

    third = retry_run(owner, first)

    assert titles() == {"active": [task.title]}
    assert read_board(project)[Stage.ACTIVE].cards[0].run == third == task.current_run()


def test_an_archived_run_that_is_resumed_and_fails_again_is_a_problem_again(
    owner, make_run, titles
):
    run = make_run(status="failed")
    actions.archive_run(owner, run)
    Run.objects.update(ended_at=timezone.now())
    assert titles() == {"problems": ["Elsewhere"]}

    actions.archive_run(owner, run)
    assert titles() == {}


def test_a_run_that_has_not_ended_cannot_be_archived(owner, make_run):
    with pytest.raises(Refusal, match="has not ended"):
        actions.archive_run(owner, make_run())


@pytest.mark.parametrize(
    ("stage", "status", "other"), [("done", "merged", "failed"), ("problems", "failed", "merged")]
)
def test_an_ended_column_shows_the_newest_and_is_archived_whole(
    project, owner, make_run, titles, stage, status, other
):
    for number in range(MAX_ENDED_CARDS + 2):
        make_run(f"Run {number}", status)
    make_run("Other", other)
    column = read_board(project)[Stage(stage)]
    assert (column.cards[0].title, len(column.cards), column.total) == ("Run 21", 20, 22)

    actions.archive_column(owner, project, stage)

    assert list(titles().values()) == [["Other"]]


@pytest.mark.parametrize("path", ["/projects/{}/board/", "/api/projects/{}/board", "/needs-you/"])
def test_more_cards_cost_no_more_queries(client, project, owner, capture, make_run, path):
    def queries_after_adding_one_of_each():
        for state in ("backlog", "ready", "blocked"):
            project.tasks.create(title="Task", state=state, created_by=owner, problem="No.")
        for status in ("in_progress", "failed", "merged"):
            project.tasks.create(title="Task", state="claimed", run=make_run(status=status))
        make_run(parent=make_run(asks="review"), asks="question")
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path.format(project.pk)).status_code == 200
        return len(queries)

    client.force_login(owner)
    assert len({queries_after_adding_one_of_each() for _ in range(3)}) == 1


@pytest.mark.parametrize("asks", ["taken_over", "review"])
def test_a_run_in_a_persons_hands_says_whose_and_uses_no_capacity(
    client, project, owner, contributor, make_run, titles, asks
):
    make_run(asks=asks, taken_over_at=timezone.now(), taken_over_by=contributor)
    client.force_login(owner)

    assert titles() == {"human-review": ["Elsewhere"]}
    assert not active_runs(project).exists()
    for page in ("", "board/"):
        html = client.get(f"/projects/{project.pk}/{page}").text
        assert "Taken over" in html
        assert "It is in the hands of contributor." in html
