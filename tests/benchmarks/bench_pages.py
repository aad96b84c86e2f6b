"""The main pages of a project with 10,000 runs and a million events, against a tenth of that.

The past grows tenfold. The work in hand, which the board shows whole, is the same in both.
"""

import time
from contextlib import contextmanager
from statistics import median

import pytest
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext

from runs.intake.board.actions import capture_task
from runs.models import Event
from tests.support.history import add_history, pages_of
from tests.support.model_server import call
from tests.support.runs import review, work, write

RUNS, EVENTS_PER_RUN = 10_000, 100
ROUNDS = 9


@pytest.fixture
def sample(transactional_db, start, model, owner, project):
    """A merged run of a hundred events or so, beside five that wait and ten cards."""
    model.script(
        write("hello.txt", "Hello\n"), *(call("list_files", path="." + "/." * n) for n in range(36))
    )
    sample = review(owner, work(start()))
    assert sample.status == "merged"
    for number in range(5):
        model.script(write(f"{number}.txt", "Hello\n"))
        assert work(start()).status == "awaiting_review"
    for number in range(10):
        capture_task(owner, project, title=f"Idea {number}")
    return sample


@contextmanager
def using(database):
    usual, connections["default"] = connections["default"], database
    try:
        yield
    finally:
        connections["default"] = usual


@contextmanager
def database_with(sample, runs):
    """A copy of the test database, since dropping one is far quicker than emptying it."""
    connection.close()  # Which also moves SQLite's log into the file that is copied.
    connection.creation.clone_test_db(str(runs), verbosity=0, autoclobber=True)
    copy = connection.copy()
    copy.settings_dict.update(connection.creation.get_test_db_clone_settings(str(runs)))
    try:
        with using(copy):
            if copy.vendor == "sqlite":  # Until it is closed.
                copy.connect()
                copy.connection.executescript("PRAGMA journal_mode=OFF; PRAGMA cache_size=-500000")
            add_history(sample, runs)
            assert Event.objects.count() >= EVENTS_PER_RUN * runs
            copy.close()
        yield copy
    finally:
        copy.close()
        connection.creation._destroy_test_db(copy.settings_dict["NAME"], verbosity=0)


def visit(client, database, url):
    """Milliseconds and queries."""
    with using(database), CaptureQueriesContext(database) as queries:
        began = time.perf_counter()
        assert client.get(url).status_code == 200
        return 1000 * (time.perf_counter() - began), len(queries)


def test_pages(sample, client, owner, report):
    client.force_login(owner)
    with database_with(sample, RUNS) as whole, database_with(sample, RUNS // 10) as tenth:
        for name, url in pages_of(sample).items():
            rounds = [[visit(client, each, url) for each in (whole, tenth)] for _ in range(ROUNDS)]
            (big, more), (small, fewer) = (
                map(median, zip(*side, strict=True)) for side in zip(*rounds, strict=True)
            )
            detail = f"{big:.0f} ms against {small:.0f} ms; {more} queries against {fewer}"
            report(f"{name}, ten times the data", big / small, target=1.3, detail=detail)
