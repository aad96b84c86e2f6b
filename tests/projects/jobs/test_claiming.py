import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection

from projects.jobs import claiming
from projects.jobs.claiming import Runner, claim
from projects.jobs.models import MAX_ATTEMPTS, QueuedTask
from projects.jobs.tasks import TASKS, Task
from tests.support.jobs import deliver, make_due
from tests.support.server import wait_for

pytestmark = pytest.mark.postgresql

ONE, OTHER = uuid4(), uuid4()


@pytest.fixture
def define(db):
    known = set(TASKS)
    yield Task
    for name in set(TASKS) - known:
        del TASKS[name]


@pytest.fixture
def done():
    return []


@pytest.fixture
def note(define, done):
    return define("note", done.append)


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


def test_a_name_is_given_once(note, define):
    with pytest.raises(ValueError, match="Two tasks are named note"):
        define("note", print)


def test_tasks_are_carried_out_in_order_when_due_and_then_forgotten(note, done):
    later = uuid4()
    note.queue(later, after=timedelta(hours=1))
    note.queue(ONE)
    note.queue(OTHER)

    deliver(note)

    assert (done, QueuedTask.objects.get().subject_id) == ([ONE, OTHER], later)


def test_requests_for_the_same_are_served_together_unless_the_work_has_begun(note, done):
    for _ in range(3):
        note.queue(ONE)
    begun = claim(["note"])
    assert claim(["note"]) is None

    note.queue(ONE)
    begun.carry_out()
    deliver(note)

    assert done == [ONE, ONE]


def test_a_lost_task_is_claimed_when_its_lease_ends_and_its_first_worker_has_no_say(note):
    note.queue(ONE)
    lost = claim(["note"])
    assert claim(["note"]) is None

    make_due()
    second = claim(["note"])
    lost.carry_out()

    assert QueuedTask.objects.held().get().attempts == 2
    second.carry_out()
    assert not QueuedTask.objects.exists()


def test_a_task_that_keeps_failing_is_given_up(define, done, caplog):
    broken = define("broken", lambda subject_id: 1 / 0, give_up=done.append)
    broken.queue(ONE)
    for _ in range(MAX_ATTEMPTS):
        with pytest.raises(ZeroDivisionError):
            deliver(broken)
        make_due()

    deliver(broken)

    assert (done, QueuedTask.objects.count()) == ([ONE], 0)
    assert f"Task broken {ONE} was given up" in caplog.text


def test_a_task_of_a_newer_version_is_left_for_its_workers(db):
    QueuedTask.objects.create(name="unheard_of", claimable_at="2020-01-01T00:00Z")

    assert not Runner().tick()
    assert QueuedTask.objects.get().attempts == 0


@pytest.mark.django_db(transaction=True)
def test_workers_at_once_never_share_a_task(note, done):
    def work(_):
        deliver(note)
        connection.close()

    subjects = sorted(uuid4() for _ in range(30))
    for each in subjects:
        note.queue(each)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))

    assert sorted(done) == subjects


@pytest.mark.django_db(transaction=True)
def test_a_slow_task_fills_only_its_own_places(define, note, done, release):
    slow = define("slow", lambda subject_id: release.wait(), at_once=2)
    for _ in range(3):
        slow.queue(uuid4())
    note.queue(ONE)
    runner = Runner()

    assert [runner.tick() for _ in range(4)] == [True, True, True, False]
    wait_for(lambda: done)
    assert (slow.rows.held().count(), slow.rows.due().count()) == (2, 1)

    release.set()
    runner.retire()
    assert slow.rows.count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_hung_task_loses_its_place_and_its_lease(define, release, monkeypatch, settings):
    settings.AGENTWEAVER_LEASE_SECONDS = 0.1
    monkeypatch.setattr(claiming, "TIME_LIMIT_SECONDS", 0)
    hung = define("hung", release.wait)
    hung.queue()
    runner = Runner()
    assert runner.tick()

    wait_for(runner.tick)

    assert hung.rows.get().attempts == 2
    release.set()
    wait_for(lambda: not hung.rows.exists())


@pytest.mark.django_db(transaction=True)
def test_a_worker_that_slept_past_its_lease_does_not_start_the_task_again(define, release):
    slow = define("slow", release.wait, at_once=4)
    slow.queue()
    runner = Runner()
    assert runner.tick()

    make_due()

    assert not runner.tick()
    wait_for(slow.rows.held().exists)
    assert slow.rows.get().attempts == 1
    release.set()
    runner.retire()


def test_giving_up_leaves_a_fresh_request_for_the_same(note, done):
    note.queue(ONE)
    note.rows.update(attempts=MAX_ATTEMPTS)
    note.queue(ONE)

    deliver(note)

    assert done == [ONE]


def test_work_in_a_terminal_has_no_time_limit(note, monkeypatch):
    monkeypatch.setattr(claiming, "TIME_LIMIT_SECONDS", 0)
    note.queue(OTHER)

    assert (claim(["note"]).is_overdue, claiming.lease_here(note, ONE).is_overdue) == (True, False)
