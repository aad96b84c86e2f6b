import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agentweaver.supervisor import services
from projects.people.accounts.models import User
from projects.refusals import Refusal
from runs.actions import starting
from runs.intake.board import actions, pickup
from runs.intake.board.models import Task
from runs.intake.board.pickup import pick_up
from runs.models import Coordination, Run
from tests.support.runs import work
from workflows.library.entries import find_workflow

pytestmark = [pytest.mark.postgresql, pytest.mark.usefixtures("team")]

FILE = ".agentweaver/workflows/mine.yaml"


def own_copy(project, workflow_id="default"):
    text = find_workflow(project, workflow_id).text
    return re.sub(r"(?m)^ +role: .*\n", "", text).replace(f"id: {workflow_id}\n", "id: mine\n", 1)


def pickup_messages():
    return pickup.PICK_UP.rows.count()


def together(*jobs):
    barrier = threading.Barrier(len(jobs))

    def run(job):
        barrier.wait()
        try:
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_tasks_start_in_rank_order_a_few_at_a_time_up_to_capacity(
    project, owner, capture, make_run, titles
):
    actions.change_settings(owner, project, max_active_runs=4, max_ready_per_heartbeat=2)
    make_run()
    *_, last = (capture(title, ready=True) for title in "abcd")
    capture("later")
    actions.reorder_task(owner, last, 0)

    pick_up()
    assert titles()["active"] == ["Elsewhere", "d", "a"]
    pick_up()
    pick_up()
    assert titles() == {"backlog": ["later"], "ready": ["c"], "active": ["Elsewhere", *"dab"]}


def test_a_run_that_waits_on_a_person_makes_room(project, owner, capture, titles):
    actions.change_settings(owner, project, max_active_runs=1)
    for title in "ab":
        capture(title, ready=True)
    pick_up()

    work(Run.objects.get())
    pick_up()

    assert titles() == {"active": ["b"], "human-review": ["a"]}


def test_the_run_belongs_to_whoever_made_it_ready_and_takes_the_boards_settings(
    project, owner, contributor, capture
):
    actions.change_settings(owner, project, pickup_autopilot=True, pickup_auto_approve_tools=True)
    task = capture("Title", description="Details", workflow="default")
    actions.move_task(contributor, task, "ready")

    pick_up()

    run = Run.objects.get()
    assert (run.created_by, run.task, run.workflow_id) == (
        contributor,
        "Title\n\nDetails",
        "default",
    )
    assert run.auto_approve_tools
    assert run.coordination.autopilot


@pytest.mark.parametrize(
    "lose_access",
    [
        lambda user: user.memberships.update(role=1),
        lambda user: user.memberships.all().delete(),
        lambda user: User.objects.filter(pk=user.pk).update(is_active=False),
        lambda user: user.delete(),
    ],
    ids=["demoted", "removed", "deactivated", "deleted"],
)
def test_access_is_checked_when_the_task_starts(owner, contributor, capture, titles, lose_access):
    task = capture("a", contributor, ready=True)
    lose_access(contributor)

    pick_up()
    assert titles() == {"problems": ["a"]}
    assert Task.objects.get().problem_code == "access_lost"

    actions.move_task(owner, task, "ready")
    pick_up()
    assert Run.objects.get().created_by == owner
    assert Task.objects.get().problem == ""


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda text: "id: mine\nnodes: [", "workflow_invalid"),
        (lambda text: text.replace("id: mine", "id: other"), "workflow_not_found"),
        (
            lambda text: text.replace("type: prompt", "type: prompt\n    agent: Nobody"),
            "role_missing",
        ),
    ],
)
def test_a_task_that_cannot_start_says_why_and_holds_up_no_other(
    project, owner, checkout, capture, titles, spoil, code
):
    actions.change_settings(owner, project, max_ready_per_heartbeat=1)
    checkout.write({FILE: own_copy(project)})
    spoilt = capture("a", workflow="mine", ready=True)
    capture("b", ready=True)
    checkout.write({FILE: spoil(own_copy(project))})

    pick_up()

    spoilt.refresh_from_db()
    assert spoilt.problem_code == code
    assert titles() == {"active": ["b"], "problems": ["a"]}


def test_with_no_model_a_task_is_a_problem_and_no_run(project, owner, settings, capture, titles):
    settings.AGENTWEAVER_MODEL = ""
    capture(ready=True)

    pick_up()

    assert "model" in Task.objects.get().problem
    assert not Run.objects.exists()
    actions.archive_column(owner, project, "problems")
    assert titles() == {}


def test_tasks_that_could_not_start_go_back_together_in_their_order(
    client, project, owner, settings, capture, titles
):
    model, settings.AGENTWEAVER_MODEL = settings.AGENTWEAVER_MODEL, ""
    for title in "abcd":
        capture(title, ready=True)
    pick_up()
    settings.AGENTWEAVER_MODEL = model
    client.force_login(owner)

    client.post(f"/projects/{project.pk}/board/ready-again/")
    pick_up()

    assert titles() == {"ready": ["d"], "active": ["a", "b", "c"]}
    assert not Task.objects.exclude(problem="").exists()


def test_a_bug_in_starting_leaves_no_run_and_does_not_wedge_ready(capture, monkeypatch, caplog):
    monkeypatch.setattr(starting, "settle_delivery", lambda run: 1 / 0)
    capture(ready=True)

    pick_up()

    assert Task.objects.get().problem_code == "internal_error"
    assert not Run.objects.exists()
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(("source", "coordinated"), [("default", True), ("pm-discovery", False)])
def test_run_now_runs_the_text_of_that_moment_and_a_fan_as_drawn(
    project, owner, checkout, source, coordinated
):
    actions.change_settings(owner, project, pickup_auto_approve_tools=True)
    checkout.write({FILE: (text := own_copy(project, source))})
    task = actions.run_now(owner, project, "mine")
    (checkout.path / FILE).unlink()
    actions.edit_task(owner, task, title="Renamed", workflow_id="mine")

    pick_up()

    run = Run.objects.get()
    assert (run.pinned_yaml, run.workflow_source, run.auto_approve_tools) == (text, FILE, True)
    assert Coordination.objects.exists() == coordinated


def test_every_way_of_becoming_ready_asks_for_a_pickup(project, owner, capture):
    task, _ = capture(), capture()
    assert pickup_messages() == 0

    actions.move_task(owner, task, "ready")
    actions.send_all_to_ready(owner, project)
    actions.run_now(owner, project, "default")

    assert pickup_messages() == 3


@pytest.mark.parametrize(("ready", "messages"), [(True, 1), (False, 0)])
def test_the_supervisor_keeps_one_message_queued_while_a_task_is_ready(
    capture, monkeypatch, ready, messages
):
    monkeypatch.setattr(services.ClusterService, "tend", lambda self: None)
    capture(ready=ready)
    pickup.PICK_UP.rows.delete()

    for _ in range(2):
        services.JobsService().tend()

    assert pickup_messages() == messages


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("capacity", "started"), [(3, "abc"), (20, "abcdef")])
def test_pickers_at_once_never_share_a_task_or_overshoot(
    project, owner, capture, capacity, started
):
    actions.change_settings(owner, project, max_active_runs=capacity)
    for title in "abcdef":
        capture(title, ready=True)

    together(*[pick_up] * 4)

    assert sorted(Run.objects.values_list("task", flat=True)) == list(started)
    assert [task.run.task for task in Task.objects.filter(state="claimed")] == list(started)


@pytest.mark.django_db(transaction=True)
def test_a_task_withdrawn_as_it_is_picked_up_does_one_or_the_other(owner, capture):
    task = capture(ready=True)

    def withdraw():
        try:
            actions.move_task(owner, task, "backlog")
        except Refusal as refusal:
            return refusal.code

    _, refused = together(pick_up, withdraw)

    outcome = (refused, Task.objects.get().state, Run.objects.count())
    assert outcome in [(None, "backlog", 0), ("task_claimed", "claimed", 1)]


@pytest.mark.parametrize(
    ("meanwhile", "started"),
    [
        (lambda owner, task: actions.move_task(owner, task, "backlog"), []),
        (lambda owner, task: actions.delete_task(owner, task), []),
        (lambda owner, task: actions.edit_task(owner, task, title="b"), [("b", True)]),
        (
            lambda owner, task: actions.change_settings(
                owner, task.project, pickup_auto_approve_tools=False
            ),
            [("a", False)],
        ),
    ],
    ids=["withdrawn", "deleted", "edited", "stricter"],
)
def test_a_change_made_while_git_is_asked_counts(
    project, owner, capture, monkeypatch, meanwhile, started
):
    actions.change_settings(owner, project, pickup_auto_approve_tools=True)
    unchanged = [capture("a", ready=True)]

    def gaps(*_):
        while unchanged:
            meanwhile(owner, unchanged.pop())
        return []

    monkeypatch.setattr(starting, "worktree_gaps", gaps)

    pick_up()

    assert list(Run.objects.values_list("task", "auto_approve_tools")) == started


@pytest.mark.django_db(transaction=True)
def test_one_external_id_captured_many_times_at_once_is_one_task(capture):
    tasks = together(*[lambda: capture(external_id="delivery-1")] * 4)
    assert set(tasks) == {Task.objects.get()}
