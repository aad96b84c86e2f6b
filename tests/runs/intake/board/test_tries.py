"""A card stands for a run with its retries and follow-ups."""

import pytest

from runs.actions import cancel_run
from runs.actions.retrying import follow_up_run
from runs.intake.board import actions
from runs.intake.board.columns import Stage, read_board
from tests.support.runs import review, work, write

pytestmark = pytest.mark.postgresql


@pytest.fixture
def shown(project):
    return lambda: [
        (stage.value, card.run)
        for stage, each in read_board(project).items()
        for card in each.cards
    ]


@pytest.fixture
def task(project, make_run):
    return project.tasks.create(title="Greet", state="claimed", run=make_run(status="merged"))


@pytest.mark.whole_runs
def test_declining_a_follow_up_leaves_the_task_merged(in_review, owner, model, shown):
    merged = review(owner, in_review)
    model.script(write("more.txt", "More\n"))
    declined = review(owner, work(follow_up_run(owner, merged, "And more")), "declined")

    assert declined.status == "declined"
    assert shown() == [("done", merged)]


def test_cancelling_a_second_retry_leaves_the_task_merged(
    api, project, owner, make_run, again, shown
):
    first = make_run(status="failed")
    task = project.tasks.create(title="Greet", state="claimed", run=first)
    merged = again(first, "merged")
    cancel_run(owner, again(first, "pending"))

    assert shown() == [("done", merged)]
    answer = api(owner).get(f"/api/projects/{project.pk}/backlog/tasks/{task.pk}").json()
    assert answer["run_id"] == str(merged.pk)


def test_a_follow_up_that_changes_nothing_leaves_the_task_merged(task, again, shown):
    again(task.run, "completed", status_reason="no_changes")
    assert shown() == [("done", task.run)]


def test_a_follow_up_that_fails_is_a_problem_and_the_card_says_what_has_merged(
    client, owner, project, task, again, shown
):
    failed = again(task.run, "failed")
    client.force_login(owner)
    assert shown() == [("problems", failed)]
    assert "An earlier run was merged." in client.get(f"/projects/{project.pk}/board/").text

    again(failed, "cancelled")
    assert shown() == [("done", task.run)]


def test_the_merge_of_a_run_that_an_agent_started_is_not_the_tasks(make_run, shown):
    origin = make_run(status="declined")
    make_run(status="merged", budget_id=origin.budget_id)
    origin.ended_at = origin.ended_at.replace(year=origin.ended_at.year + 1, day=1)
    origin.save()
    assert shown() == [("done", origin)]


def test_archiving_the_run_that_a_card_shows_clears_the_card(project, owner, task, again, shown):
    again(task.run, "declined")
    actions.archive_run(owner, read_board(project)[Stage.DONE].cards[0].run)
    assert shown() == []


def test_a_failed_retry_of_merged_work_is_not_offered_another(client, owner, project, make_run):
    first = make_run(status="failed")
    for status in ("merged", "failed"):
        make_run(status=status, retried_from=first, budget_id=first.budget_id)
    client.force_login(owner)
    page = client.get(f"/projects/{project.pk}/board/").text
    assert ("An earlier run was merged." in page, ">Retry<" in page) == (True, False)
