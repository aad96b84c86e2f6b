"""How workers share the runs."""

import threading
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from projects.models import Project
from runs.engine.lease import lock, renew
from runs.engine.waits.wakeup import Wakeup, wake_workers
from runs.models import Run
from runs.worker.claiming import claim
from runs.worker.jobs import unattended_runs

pytestmark = pytest.mark.postgresql

postgresql_only = pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one host")


def due(project, count=1, minutes=1):
    since = timezone.now() - timedelta(minutes=minutes)
    return [Run.objects.create(project=project, claimable_at=since) for _ in range(count)]


def projects_of(leases):
    return Counter(Run.objects.get(pk=lease.run_id).project.name for lease in leases)


def on_a_thread(function):
    def closing():
        try:
            results.append(function())
        finally:
            connection.close()

    results, thread = [], threading.Thread(target=closing)
    thread.start()
    return lambda: (thread.join(), results[0])[1]


@pytest.fixture
def other(owner, tmp_path):
    return Project.objects.create(name="Other", working_directory=str(tmp_path), created_by=owner)


def test_a_project_with_a_long_queue_does_not_keep_another_waiting(project, other):
    due(project, 30, minutes=60)
    due(other, 3)

    assert projects_of(claim(Run.objects.all(), "one", 4)) == {"Notes": 2, "Other": 2}


def test_what_a_project_has_at_work_on_other_workers_counts(project, other):
    due(project, 6, minutes=60)
    claim(Run.objects.all(), "one", 3)
    due(other, 6)

    assert projects_of(claim(Run.objects.all(), "two", 3)) == {"Other": 3}


def test_within_a_project_the_longest_due_goes_first(project):
    _, oldest, _ = (due(project, minutes=minutes)[0] for minutes in (1, 3, 2))

    assert [lease.run_id for lease in claim(Run.objects.all(), "one", 1)] == [oldest.pk]


def test_workers_leave_a_run_and_its_children_to_their_terminal(project):
    attended, child, left = due(project, 3)
    Run.objects.filter(pk=child.pk).update(parent=attended)
    for run, minutes in ((attended, 5), (left, -5)):
        run.attended_until = timezone.now() + timedelta(minutes=minutes)
        run.save()

    assert [lease.run_id for lease in claim(unattended_runs(), "one", 9)] == [left.pk]


@pytest.mark.django_db(transaction=True)
def test_rival_workers_never_get_the_same_run(project):
    runs, together = due(project, 40), threading.Barrier(4, timeout=60)

    def take_all():
        together.wait()
        taken = []
        while leases := claim(Run.objects.all(), "rival", 3):
            taken += [lease.run_id for lease in leases]
        return taken

    taken = [run_id for result in [on_a_thread(take_all) for _ in range(4)] for run_id in result()]

    assert sorted(taken) == sorted(run.pk for run in runs)


@postgresql_only
@pytest.mark.django_db(transaction=True)
def test_neither_a_claim_nor_a_heartbeat_waits_for_a_locked_run(project):
    locked, free = due(project, 2)

    with transaction.atomic():
        lock(locked)
        leases = on_a_thread(lambda: claim(Run.objects.all(), "one", 2))()
        assert not on_a_thread(lambda: renew(Run.objects.all()))()

    assert [lease.run_id for lease in leases] == [free.pk]
    assert renew(Run.objects.all())


@postgresql_only
@pytest.mark.django_db(transaction=True)
def test_the_database_soon_gives_up_on_a_silent_host():
    def idle_seconds():
        with connection.cursor() as cursor:
            cursor.execute("SHOW tcp_keepalives_idle")
            return cursor.fetchone()[0]

    assert idle_seconds() == on_a_thread(idle_seconds)() == "10"


@postgresql_only
@pytest.mark.parametrize("hours", [-5, 5])
def test_a_host_with_a_wrong_clock_neither_steals_a_run_nor_loses_one(project, monkeypatch, hours):
    due(project, 2)
    claim(Run.objects.all(), "right", 1)
    true_now = timezone.now

    with monkeypatch.context() as host:
        host.setattr(timezone, "now", lambda: true_now() + timedelta(hours=hours))
        (lease,) = claim(Run.objects.all(), "wrong", 2)
        renew(lease.row)

    assert not lease.is_recovery
    assert timedelta(0) < lease.row.get().claimable_at - true_now() < timedelta(minutes=1)


@pytest.mark.django_db(transaction=True)
def test_a_wakeup_comes_when_the_transaction_commits_and_not_if_it_fails():
    wakeup = Wakeup()
    wakeup.wait(0.05)

    def wake(*, fail):
        with transaction.atomic():
            wake_workers()
            transaction.set_rollback(fail)

    on_a_thread(lambda: wake(fail=True))()
    assert not wakeup.wait(0.05)
    on_a_thread(lambda: wake(fail=False))()
    assert wakeup.wait(60)
    assert not wakeup.wait(0.05)
    connection.close()
