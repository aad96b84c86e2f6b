import os
import signal
from types import SimpleNamespace

import pytest

from projects.repository.git import Repository, leftovers
from tests.support.faults.workers import fork


@pytest.fixture
def die_leaving(checkout, monkeypatch):
    def die(names):
        with Repository(checkout.path).lock():
            checkout.write({f".git/{name}": "" for name in names})
            os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(leftovers, "SETTLE_SECONDS", 0)
    return lambda *names: fork(die, names).join()


def locks_after_locking(checkout):
    with Repository(checkout.path).lock():
        return {lock.name for lock in checkout.path.glob(".git/**/*.lock")} - {"agentweaver.lock"}


def test_the_locks_of_a_killed_git_are_removed_by_the_next_holder(checkout, die_leaving):
    die_leaving("packed-refs.lock", "config.lock", "HEAD.lock", "refs/heads/trunk.lock")

    assert locks_after_locking(checkout) == set()
    assert checkout.commit({"next": ""})


def test_a_lock_from_before_the_crash_or_on_the_index_is_the_users(checkout, die_leaving):
    checkout.write({".git/config.lock": ""})
    os.utime(checkout.path / ".git/config.lock", (0, 0))
    die_leaving("index.lock")

    assert locks_after_locking(checkout) == {"config.lock", "index.lock"}


def test_a_lock_that_is_written_meanwhile_has_an_owner(checkout, die_leaving, monkeypatch):
    die_leaving("packed-refs.lock", "HEAD.lock")
    lock = checkout.path / ".git/HEAD.lock"
    later = lock.stat().st_mtime + 1
    clock = SimpleNamespace(sleep=lambda _: os.utime(lock, (later, later)))
    monkeypatch.setattr(leftovers, "time", clock)

    assert locks_after_locking(checkout) == {"HEAD.lock"}


def test_without_a_crash_no_lock_is_touched(checkout):
    with Repository(checkout.path).lock():
        checkout.write({".git/packed-refs.lock": ""})

    assert locks_after_locking(checkout) == {"packed-refs.lock"}
