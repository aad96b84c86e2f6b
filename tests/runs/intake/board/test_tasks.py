import pytest

from projects.refusals import Refusal
from runs.intake.board import actions
from runs.intake.board.models import Task

pytestmark = pytest.mark.postgresql


def test_a_known_external_id_returns_its_task_even_from_the_archive(project, owner, capture):
    task = capture("First", external_id="GH-7")
    actions.archive_task(owner, task)

    again = actions.capture_task(owner, project, "Second", external_id=" GH-7 ", ready=True)

    assert again == (task, False)
    assert [(t.title, t.state) for t in Task.objects.all()] == [("First", "backlog")]


def test_text_is_tidied_as_it_is_captured(capture):
    task = capture("  Two\r\nlines ", description="a\r\nb\r\n")
    assert task.goal == "Two lines\n\na\nb"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"title": " \n"}, "title_required"),
        ({"title": "x" * 201}, "title_too_long"),
        ({"description": "x" * 30_001}, "description_too_long"),
        ({"external_id": "x" * 256}, "external_id_too_long"),
        ({"workflow": "nope"}, "workflow_not_found"),
    ],
)
def test_bad_input_is_refused_by_name(capture, fields, code):
    with pytest.raises(Refusal) as refused:
        capture(**fields)
    assert refused.value.code == code
    assert not Task.objects.exists()


@pytest.mark.parametrize(
    ("moved", "index", "order"),
    [("c", 0, "cab"), ("a", 1, "bac"), ("b", 1, "abc"), ("a", 10**30, "bca")],
)
def test_a_task_takes_the_place_it_is_given(owner, capture, titles, moved, index, order):
    tasks = {title: capture(title) for title in "abc"}
    actions.reorder_task(owner, tasks[moved], index)
    assert titles() == {"backlog": list(order)}


def test_the_backlog_goes_behind_what_is_ready_and_keeps_its_order(
    project, owner, contributor, capture, titles
):
    a, _, c, _ = (capture(title) for title in "abcd")
    actions.move_task(owner, a, "ready")
    actions.move_task(owner, c, "ready", 0)

    assert actions.send_all_to_ready(contributor, project) == 2

    assert titles() == {"ready": list("cabd")}
    assert [task.readied_by for task in project.tasks.all()] == [owner] * 2 + [contributor] * 2


def test_ranking_a_task_does_not_change_whose_run_it_will_be(owner, contributor, capture):
    task = capture(ready=True)
    actions.move_task(contributor, task, "ready", 0)
    assert task.readied_by == owner


def test_a_full_board_takes_nothing_more_until_a_task_is_archived(owner, capture, monkeypatch):
    monkeypatch.setattr(actions, "MAX_UNSTARTED_TASKS", 1)
    first = capture()
    with pytest.raises(Refusal, match="Archive some"):
        capture()

    actions.archive_task(owner, first)
    capture()
    with pytest.raises(Refusal, match="Archive some"):
        actions.move_task(owner, first, "backlog")


def test_editing_a_task_that_someone_deleted_does_not_bring_it_back(owner, capture):
    task = capture()
    actions.delete_task(owner, Task.objects.get())

    with pytest.raises(Refusal, match="deleted"):
        actions.edit_task(owner, task, title="Mine")
    assert not Task.objects.exists()
