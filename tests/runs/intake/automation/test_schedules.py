"""A slot fires once, whatever edits, downtime and clocks do."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.urls import reverse

from agentweaver.supervisor.background import start_timers
from projects.jobs.models import QueuedTask
from projects.models import Role
from runs.intake.automation import actions, firing, schedules
from runs.intake.automation.models import Firing
from runs.intake.board import actions as board
from workflows.editor.actions import open_draft

pytestmark = pytest.mark.postgresql


def daily(time="09:00", more=""):
    """Nothing picks the tasks up here, so they queue."""
    return f"type: schedule, overlap: queue, interval: daily, time_of_day: '{time}', {more}"


@pytest.fixture
def look(clock, project):
    """Look at the schedules at each of these times. Returns every slot that has fired."""

    def look_at(*moments):
        for moment in moments:
            clock(f"2027-{moment}")
            schedules.fire_due()
        fired = project.firings.filter(outcome="fired").order_by("pk")
        assert fired.count() == project.tasks.count()
        return [f"{each.slot:%m-%d %H:%M}" for each in fired]

    return look_at


@pytest.fixture
def begin(author, clock, owner, project):
    def activate(trigger=None, at="01-04 08:00"):
        author(trigger or daily())
        clock(f"2027-{at}")
        actions.activate(owner, project)

    return activate


def test_a_slot_queues_the_workflow_as_it_is_in_the_owners_name(begin, look, project, owner):
    begin()
    assert look("01-04 08:59:59") == []
    assert look("01-04 09:00", "01-04 09:00:10", "01-04 23:00") == ["01-04 09:00"]
    task = project.tasks.get()
    assert (task.state, task.readied_by, project.firings.get().task) == ("ready", owner, task)
    assert "time_of_day: '09:00'" in task.workflow_yaml
    assert "for 2027-01-04 09:00 UTC" in task.description


def test_an_edit_retires_the_old_time(begin, look, author):
    begin()
    author(daily("10:00"))
    assert look("01-04 08:30", "01-04 09:00", "01-04 10:00") == ["01-04 10:00"]


def test_an_edit_after_the_days_firing_does_not_fire_that_day_again(begin, look, author, logged):
    begin()
    look("01-04 09:00")
    author(daily("10:00"))
    assert look("01-04 09:30", "01-04 10:00", "01-05 10:00") == ["01-04 09:00", "01-05 10:00"]
    assert logged() == ["fired", "duplicate", "fired"]


@pytest.mark.parametrize(
    ("edited", "shown", "slot"),
    [
        (daily("10:00"), "Tue 05 Jan 2027, 10:00 UTC", "01-05 10:00"),
        (daily("20:00", "timezone: Europe/Paris"), "Tue 05 Jan 2027, 20:00 CET", "01-05 19:00"),
        (
            "type: schedule, overlap: queue, cron: '0 10 * * *'",
            "Mon 04 Jan 2027, 10:00 UTC",
            "01-04 10:00",
        ),
    ],
)
def test_every_page_shows_the_firing_that_comes_next_after_an_edit(
    begin, look, author, client, api, owner, project, edited, shown, slot
):
    begin()
    look("01-04 09:00", "01-04 09:30")
    author(edited)
    client.force_login(owner)
    pages = [
        reverse("automation:unattended", args=[project.pk]),
        reverse("workflows:schedule", args=[project.pk, "notes"]),
        open_draft(owner, project, workflow_id="notes").get_absolute_url(),
    ]
    for page in pages:
        assert re.search(r"\w+ \d\d Jan 2027, [\d:]+ \w+", client.get(page).text)[0] == shown
    [status] = api(owner).get(f"/api/projects/{project.pk}/automation/status").json()["workflows"]
    assert status["next_slot"] == f"2027-{slot.replace(' ', 'T')}:00Z"
    assert look("01-04 09:31", "01-04 10:00", "01-04 19:00", slot)[1] == slot


def test_an_edit_elsewhere_in_the_file_costs_no_slot(begin, look, author):
    begin()
    author(daily(), node="label: Write it down")
    assert look("01-04 09:00:05") == ["01-04 09:00"]


def test_nothing_fires_for_slots_before_activation_or_before_the_schedule(
    begin, look, author, owner, project
):
    begin(at="01-04 09:01")
    author(daily("09:05"), "later")
    assert look("01-04 09:10", "01-04 09:11") == []
    actions.deactivate(owner, project)
    assert look("01-05 09:30") == []
    actions.activate(owner, project)
    assert look("01-05 09:31", "01-06 09:00") == ["01-06 09:00"]


def test_after_downtime_the_latest_slot_fires_and_the_rest_are_recorded(begin, look, logged):
    begin()
    assert look("01-07 12:00", "01-07 12:01") == ["01-07 09:00"]
    assert logged() == ["missed", "missed", "missed", "fired"]


def test_a_long_downtime_is_summed_up(begin, look, project):
    begin("type: schedule, cron: '* * * * *'")
    assert look("12-01 00:00") == ["12-01 00:00"]
    missed = project.firings.filter(outcome="missed")
    assert missed.count() == schedules.MAX_MISSED_ROWS
    assert "from 2027-01-04 08:01 UTC" in missed.last().reason


def test_a_clock_set_back_fires_nothing_twice(begin, look, owner, project, logged):
    begin()
    assert look("01-04 09:00", "01-03 08:00", "01-03 09:00", "01-04 09:00") == ["01-04 09:00"]
    actions.deactivate(owner, project)
    begin("type: schedule, cron: '0 9 * * *'")
    assert look("01-04 09:00") == ["01-04 09:00"]
    assert logged() == ["fired", "duplicate"]


@pytest.mark.parametrize(("day", "slot"), [("03-28", "01:00"), ("10-31", "00:30")])
def test_the_night_that_the_clocks_change_has_one_firing(begin, look, logged, day, slot):
    begin(daily("02:30", "timezone: Europe/Paris"), at=f"{day} 00:00")
    moments = [f"{day} 0{hour}:{minute}" for hour in range(4) for minute in ("00", "30", "45")]
    assert (look(*moments), logged()) == ([f"{day} {slot}"], ["fired"])


def test_a_broken_file_and_a_lost_owner_are_in_the_log(begin, look, author, project, logged):
    begin()
    author(daily(), node="type: twice")
    look("01-04 09:00")
    author(daily())
    project.memberships.update(role=Role.CONTRIBUTOR)
    assert look("01-05 09:00") == []
    assert logged() == ["workflow_invalid", "owner_lost"]


def test_a_full_board_is_in_the_log(begin, look, logged, monkeypatch):
    monkeypatch.setattr(board, "MAX_UNSTARTED_TASKS", 0)
    begin()
    assert (look("01-04 09:00"), logged()) == ([], ["board_full"])


def test_a_failure_before_the_log_row_leaves_no_task_and_the_slot_fires_later(
    begin, look, monkeypatch
):
    begin()
    with monkeypatch.context() as patch:
        patch.setattr(Firing, "save", lambda self: 1 / 0)
        assert look("01-04 09:00") == []
    assert look("01-04 09:01") == ["01-04 09:00"]


def test_the_log_keeps_what_fired_and_only_the_newest_of_the_rest(begin, look, logged, monkeypatch):
    monkeypatch.setattr(firing, "MAX_UNFIRED_ROWS", 2)
    begin()
    look("01-04 09:00", "01-10 09:00")
    assert logged() == ["fired", "missed", "missed", "fired"]


def test_the_supervisor_asks_for_a_look_only_while_a_project_is_active(begin):
    def queued():
        for timer in start_timers():
            timer.tick()
        return [each.name for each in QueuedTask.objects.all()]

    assert queued() == []
    begin()
    assert queued() == ["follow_schedules"]


@pytest.mark.django_db(transaction=True)
def test_workers_that_look_at_once_fire_once(begin, clock, logged, project, caplog):
    def work(_):
        schedules.fire_due()
        connections.close_all()

    begin()
    clock("2027-01-04 09:00")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert (logged(), project.tasks.count(), caplog.text) == (["fired"], 1, "")
