import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from projects.actions import create_project
from projects.refusals import Refusal
from runs.intake.board import actions
from runs.intake.board.dependencies import waits_of
from runs.intake.board.models import Task
from runs.intake.board.pickup import pick_up
from runs.models import Run

pytestmark = pytest.mark.postgresql


@pytest.fixture
def started(project, make_run):
    def make(status, **fields):
        return project.tasks.create(
            title="First", state="claimed", run=make_run("First", status, **fields)
        )

    return make


def standing(task):
    wait = waits_of(Task.objects.filter(pk=task.pk))[task.pk]
    return wait.state, wait.message


def state_after_pickup(task):
    pick_up()
    task.refresh_from_db()
    return task.state


@pytest.mark.usefixtures("start")
class TestPickup:
    def test_it_passes_over_a_task_until_the_other_has_landed(self, capture, started, titles):
        first = started("in_progress")
        second = capture("Second", waits_for=first.pk, ready=True)
        third = capture("Third", ready=True)
        assert [state_after_pickup(task) for task in (second, third)] == ["ready", "claimed"]

        Run.objects.filter(pk=first.run_id).update(status="merged", ended_at=first.created_at)

        assert state_after_pickup(second) == "claimed"

    def test_a_declined_task_holds_the_other_until_a_retry_lands(self, capture, started, again):
        first = started("declined")
        second = capture("Second", waits_for=first.pk, ready=True)
        assert state_after_pickup(second) == "ready"

        again(again(first.run, "merged"), "cancelled")

        assert state_after_pickup(second) == "claimed"

    def test_run_now_goes_ahead_of_a_task_that_waits(self, project, owner, capture):
        waiting = capture("Second", waits_for=capture("First").pk, ready=True)
        at_once = actions.run_now(owner, project, "default")
        assert [state_after_pickup(task) for task in (waiting, at_once)] == ["ready", "claimed"]

    def test_deleting_the_other_starts_nothing_until_a_person_says_so(self, owner, capture):
        first = capture("First")
        second = capture("Second", waits_for=first.pk, ready=True)
        later = capture("Later", waits_for=first.pk)

        actions.delete_task(owner, first)

        assert [state_after_pickup(task) for task in (second, later)] == ["blocked", "backlog"]
        assert (second.problem_code, later.waits_for) == ("awaited_task_deleted", None)
        actions.move_task(owner, second, "ready")
        assert state_after_pickup(second) == "claimed"


@pytest.mark.parametrize(
    ("status", "reason", "expected"),
    [
        ("awaiting_review", "review", ("waiting", "It is under way.")),
        ("merged", "merged", ("over", "It has landed.")),
        ("completed", "already_on_branch", ("over", "It has landed.")),
        ("completed", "no_changes", ("stuck", "It did not land: no changes.")),
        ("declined", "declined", ("stuck", "It did not land: declined.")),
        ("failed", "setup_failed", ("stuck", "It did not land: setup failed.")),
        (
            "completed",
            "pull_request_opened",
            ("waiting", "Its pull request has not been merged yet."),
        ),
    ],
)
def test_the_wait_follows_the_others_run(capture, started, status, reason, expected):
    first = started(status, status_reason=reason)
    assert standing(capture(waits_for=first.pk)) == expected


def test_archiving_holds_up_only_what_waits_for_work_that_has_not_landed(owner, capture, started):
    others = [capture("First"), started("merged")]
    waiting = [capture(waits_for=other.pk) for other in others]
    for other in others:
        actions.archive_task(owner, other)
    assert [standing(task)[0] for task in waiting] == ["stuck", "over"]

    actions.move_task(owner, others[0], "backlog")
    assert standing(waiting[0]) == ("waiting", "It is in Backlog.")


def test_a_run_that_an_agent_started_does_not_end_the_wait(capture, started, make_run):
    first = started("in_progress")
    make_run(status="merged", budget_id=first.run.budget_id)
    assert standing(capture(waits_for=first.pk))[0] == "waiting"


@pytest.mark.parametrize(
    ("length", "message"),
    [
        (1, "A task cannot wait for itself."),
        (2, "“1” already waits for “0”. None"),
        (3, "“2” already waits for “1”, which waits for “0”. None"),
        (9, "“8” already waits for “7”, which waits for a chain of 6 more, which waits for “0”."),
    ],
)
def test_a_cycle_is_refused_and_named(owner, capture, length, message):
    chain = [capture("0")]
    for number in range(1, length):
        chain.append(capture(str(number), waits_for=chain[-1].pk))

    with pytest.raises(Refusal, match=message):
        actions.edit_task(owner, chain[0], waits_for=chain[-1].pk)

    assert Task.objects.get(title="0").waits_for is None


def test_rest_sets_keeps_and_clears_the_wait(api, project, contributor, viewer, capture):
    first, tasks = capture("First"), f"/api/projects/{project.pk}/backlog/tasks"
    client = api(contributor)
    made = client.post(tasks, {"title": "Second", "waits_for": str(first.pk)}).json()
    url = f"{tasks}/{made['task_id']}"
    expected = {
        "waits_for": str(first.pk),
        "wait": {"state": "waiting", "message": "It is in Backlog."},
    }

    assert client.patch(url, {"title": "Renamed"}).json().items() >= expected.items()
    backlog = client.get(f"/api/projects/{project.pk}/board").json()["columns"][0]
    assert backlog["cards"][1].items() >= expected.items()
    cycle = client.patch(f"{tasks}/{first.pk}", {"waits_for": made["task_id"]})
    assert (cycle.status_code, cycle.json()["error"]) == (409, "task_cycle")
    assert api(viewer).patch(url, {"waits_for": None}).status_code == 403
    cleared = client.patch(url, {"waits_for": None}).json()
    assert (cleared["waits_for"], cleared["wait"]) == (None, None)


def test_another_projects_task_is_as_unknown_as_none(api, project, owner, outsider):
    theirs = create_project(outsider, name="Theirs", origin="blank").tasks.create(title="Secret")
    answers = [
        api(owner).post(
            f"/api/projects/{project.pk}/backlog/tasks", {"title": "Mine", "waits_for": str(each)}
        )
        for each in (theirs.pk, uuid.uuid4())
    ]
    assert [(each.status_code, each.json()["error"]) for each in answers] == [
        (400, "task_not_found")
    ] * 2
    assert not project.tasks.exists()


def test_the_form_shows_a_refusal_beside_the_field(client, project, owner, capture):
    first = capture("First")
    second = capture("Second", waits_for=first.pk)
    client.force_login(owner)
    url = reverse("board:task", args=[project.pk, first.pk])

    for value, error in [(second.pk, "already waits for"), ("nonsense", "no such task")]:
        answer = client.post(url, {"title": "Typed", "waits_for": value})
        assert answer.status_code == 422
        assert error in answer.context["form"].errors["waits_for"][0]


def test_the_admin_sets_the_wait_refuses_a_cycle_and_deletes_safely(
    client, owner, site_admin, capture
):
    first, second = capture("First"), capture("Second", ready=True)
    client.force_login(owner)

    def save(task, other):
        url = reverse("admin:board_task_change", args=[task.pk])
        return client.post(url, {"waits_for": other.pk, "title": "Ignored"})

    assert save(second, first).status_code == 302
    assert "already waits for" in save(first, second).text
    assert Task.objects.get(waits_for=first).title == "Second"
    client.force_login(site_admin)
    client.post(reverse("admin:board_task_delete", args=[first.pk]), {"post": "yes"})
    assert Task.objects.get().state == "blocked"


def test_more_waits_cost_the_board_no_more_queries(client, project, owner, capture, started):
    def queries_with_one_more():
        capture(waits_for=started("declined").pk)
        with CaptureQueriesContext(connection) as queries:
            assert "Stop waiting" in client.get(f"/projects/{project.pk}/board/").text
        return len(queries)

    client.force_login(owner)
    assert len({queries_with_one_more() for _ in range(3)}) == 1


def test_reverted_work_has_not_landed_and_its_card_says_so(
    client, project, owner, capture, started, make_run
):
    first = started("merged")
    waiting = capture(waits_for=first.pk)
    revert = make_run("Undo", "merged", reverts=first.run)
    client.force_login(owner)

    assert standing(waiting) == ("stuck", "It landed, but has been reverted.")
    for page in ("", "board/"):
        assert client.get(f"/projects/{project.pk}/{page}").text.count("</svg>Reverted<") == 1
    make_run("Redo", "merged", reverts=revert)
    assert standing(waiting)[0] == "over"


def test_a_merge_counts_though_the_run_was_then_declined(capture, started, project, client, owner):
    second = capture("Second", waits_for=started("declined", landed_commit="a" * 40).pk)
    client.force_login(owner)

    assert standing(second) == ("over", "It has landed.")
    assert "Part of its work was merged" in client.get(f"/projects/{project.pk}/board/").text


def test_work_on_another_workflows_branch_ends_no_wait(capture, started):
    first = started("merged", target_branch="release")
    second = capture("Second", waits_for=first.pk)
    assert standing(second)[0] == "over"

    Task.objects.filter(pk=first.pk).update(workflow_id="hotfix")

    assert standing(second) == ("stuck", "It landed on another branch, release.")
