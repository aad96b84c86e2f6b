"""A firing that meets an unfinished earlier one skips, queues or replaces."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connections
from django.urls import reverse
from django.utils import timezone

from runs.actions import cancel_run, retry_run, review_run
from runs.actions.reviewing import edit_file
from runs.actions.taking_over import take_over, worktree_path
from runs.engine.events import emit
from runs.intake.automation import actions, overlap, schedules
from runs.intake.automation.replacing import REPLACE
from runs.intake.board.pickup import pick_up
from runs.landing.delivery.models import Delivery
from runs.worker.claiming import claim
from tests.support.github_events import deliver, labeled
from tests.support.runs import review, work, write

pytestmark = pytest.mark.postgresql


@pytest.fixture
def nightly(author, owner, project, monkeypatch):
    """Activates a schedule, and gives the function that lets its next slot pass."""
    real_now, days = timezone.now, [0]

    def next_night():
        days[0] += 1
        with monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: real_now() + timedelta(days=days[0]))
            schedules.fire_due()
        return project.firings.first()

    def activate(choice="null"):
        author(f"type: schedule, interval: daily, time_of_day: '02:00', overlap: {choice}")
        actions.activate(owner, project)
        return next_night

    return activate


@pytest.fixture
def first_run(start, model, project):
    def to_its_review(next_night):
        model.script(write("notes.txt", "Monday\n"))
        next_night()
        pick_up()
        run = work(project.runs.get())
        assert run.status == "awaiting_review"
        return run

    return to_its_review


def replace_runs():
    """Twice, as after a worker's death."""
    for row in [*REPLACE.rows] * 2:
        REPLACE.function(row.subject_id)


@pytest.mark.whole_runs
def test_a_schedule_skips_until_its_run_has_ended_and_the_log_links_that_run(
    nightly, first_run, owner, viewer, project, client, api
):
    run = first_run(next_night := nightly())

    assert (next_night().outcome, project.tasks.count()) == ("skipped", 1)
    client.force_login(viewer)
    page = client.get(reverse("automation:log", args=[project.pk])).text
    assert "An earlier firing still waits for its review." in page
    assert f'{run.get_absolute_url()}">Open the earlier run' in page
    row = api(viewer).get(f"/api/projects/{project.pk}/automation/firings").json()["items"][0]
    assert (row["reason_code"], row["earlier_run_id"]) == ("overlap", str(run.pk))

    cancel_run(owner, run)
    retry = retry_run(owner, run)
    assert next_night().reason_code == "overlap"
    cancel_run(owner, retry)
    assert next_night().outcome == "fired"


@pytest.mark.whole_runs
def test_a_queued_firing_starts_from_what_the_earlier_one_landed(
    nightly, first_run, owner, project, api
):
    run = first_run(next_night := nightly("queue"))
    second, third = next_night(), next_night()
    pick_up()
    assert (second.reason_code, project.runs.count()) == ("queued", 1)
    shown = api(owner).get(f"/api/projects/{project.pk}/backlog/tasks/{second.task_id}").json()
    assert shown["wait"]["message"] == "That earlier firing still waits for its review."

    assert review(owner, run).status == "merged"
    pick_up()

    assert project.tasks.get(pk=second.task_id).run.base_commit == run.landed_commit
    assert project.tasks.get(pk=third.task_id).state == "ready"


@pytest.mark.whole_runs
def test_replace_cancels_a_run_that_nobody_has_touched(nightly, first_run, project):
    run = first_run(next_night := nightly("replace"))
    passed_over, latest = next_night(), next_night()
    replace_runs()
    pick_up()
    replace_runs()

    for each in (run, passed_over, latest):
        each.refresh_from_db()
    assert (run.status, run.status_message) == ("cancelled", "A later firing has replaced it.")
    assert (passed_over.reason_code, latest.reason_code) == ("superseded", "replaced")
    assert latest.earlier_task.run == run
    assert project.runs.unfinished().get() == latest.task.run


@pytest.mark.whole_runs
@pytest.mark.parametrize(
    ("touch", "why"),
    [
        (take_over, "taken it over"),
        (lambda user, run: (worktree_path(run) / "mine.txt").write_text("Mine"), "edited"),
        (lambda user, run: edit_file(user, run, "notes.txt", "Mine\n"), "edited"),
        (lambda user, run: review_run(user, run, "approved"), "reviewed"),
    ],
)
def test_replace_queues_behind_a_persons_work(nightly, first_run, owner, project, touch, why):
    run = first_run(next_night := nightly("replace"))
    firing = next_night()
    touch(owner, run)
    replace_runs()
    pick_up()

    firing.refresh_from_db()
    assert (firing.reason_code, why in firing.reason) == ("queued", True)
    assert project.runs.get().cancel_requested_at is None


@pytest.mark.whole_runs
def test_a_replacement_waits_for_the_end_of_a_run_whose_worker_has_died(nightly, start, project):
    (next_night := nightly("replace"))()
    pick_up()
    run = project.runs.get()
    claim(project.runs.all(), "doomed", 1)
    next_night()
    replace_runs()
    pick_up()
    assert project.runs.get().cancel_reason == "replaced"

    project.runs.update(claimable_at=run.claimable_at)  # Its lease runs out.
    assert work(run).status == "cancelled"
    pick_up()
    assert project.runs.unfinished().count() == 1


def test_replace_keeps_a_run_that_a_person_has_resumed(nightly, project, make_run):
    (next_night := nightly("replace"))()
    project.tasks.update(state="claimed", run=(run := make_run()))
    emit(run, "run.retried", by="owner")
    next_night()
    replace_runs()
    assert "it has been retried" in project.firings.first().reason
    assert project.runs.get().cancel_requested_at is None


def test_an_open_pull_request_is_unfinished_while_it_is_followed(
    nightly, project, connection, make_run
):
    (next_night := nightly())()
    run = make_run(status="completed", status_reason="pull_request_opened")
    project.tasks.update(state="claimed", run=run)
    tracked = project.tracked_pull_requests.create(number=1, **connection.repository_key)
    Delivery.objects.create(run=run, tracked=tracked, **connection.repository_key)

    assert next_night().reason == "An earlier firing has a pull request that is still open."
    project.tracked_pull_requests.update(state="merged")
    assert next_night().outcome == "fired"


def test_a_task_that_could_not_start_holds_nothing_up(nightly, project):
    (next_night := nightly())()
    pick_up()
    assert project.tasks.get().state == "blocked"
    assert next_night().outcome == "fired"


def test_a_full_queue_keeps_the_latest_events(listen, connection, project, monkeypatch):
    monkeypatch.setattr(overlap, "MAX_QUEUED", 2)
    listen("github.issues")
    for label in "abc":
        deliver("issues", labeled(label))
    firings = project.firings.order_by("pk")
    assert [each.reason_code for each in firings] == ["superseded", "queued", "queued"]
    assert [*project.tasks.unstarted()] == [each.task for each in firings[1:]]


@pytest.mark.parametrize(("choice", "code"), [("skip", "overlap"), ("replace", "replaced")])
def test_only_an_event_about_the_same_thing_overlaps(
    author, connection, owner, project, choice, code
):
    author(f"type: event, event_name: github.issues, overlap: {choice}")
    author(f"type: event, event_name: alert, overlap: {choice}", "alerts")
    actions.activate(owner, project)
    for label, number in [("a", 7), ("a", 8), ("b", 7)]:
        deliver("issues", labeled(label, number=number))
    for host in ("db1", "db2", "db1"):
        actions.announce_event(owner, project, "alert", payload={"host": host})

    codes = [each.reason_code for each in project.firings.order_by("pk")]
    assert (codes[1:3], codes[4:]) == (["", code], ["", code])
    assert project.tasks.unstarted().count() == 4


def test_a_slot_from_before_the_upgrade_is_an_earlier_firing(nightly, project):
    (next_night := nightly())()
    project.tasks.update(series="")
    migration = import_module("runs.intake.automation.migrations.0003_firing_earlier_task")
    migration.put_scheduled_tasks_in_series(apps, None)
    assert next_night().reason_code == "overlap"


@pytest.mark.django_db(transaction=True)
def test_workers_that_fire_and_pick_up_at_once_start_one_run(start, listen, owner, project):
    def fire_and_pick_up(_):
        actions.announce_event(owner, project, "alert")
        pick_up()
        connections.close_all()

    listen("alert")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fire_and_pick_up, range(4)))
    assert (project.runs.count(), project.tasks.in_state("ready").count()) == (1, 3)


@pytest.mark.whole_runs
def test_a_firing_that_starts_late_has_the_date_of_its_slot(
    nightly, start, owner, project, checkout, model
):
    next_night = nightly()
    file = checkout.path / ".agentweaver/workflows/notes.yaml"
    file.write_text(file.read_text().replace("Write the notes.", "Write {{ date }}.md."))
    slot = next_night().slot
    pick_up()
    cancel_run(owner, run := project.runs.get())
    retry = retry_run(owner, run)
    project.runs.update(created_at=slot + timedelta(days=3))

    work(retry)

    assert f"Write {slot:%Y-%m-%d}.md." in model.requests[0].text
