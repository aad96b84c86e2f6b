"""From SQLite to PostgreSQL, with the real commands."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.runs import configure, write

pytestmark = [
    pytest.mark.postgresql,
    pytest.mark.slow,
    pytest.mark.skipif(not os.environ.get("TEST_DATABASE_URL"), reason="It needs PostgreSQL."),
]


class Move:
    """An installation that is on SQLite until a move succeeds."""

    def __init__(self, installation):
        self.installation, self.environment = installation, installation.environment
        self.target = self.environment.pop("AGENTWEAVER_DATABASE_URL")
        self.file = Path(self.environment["AGENTWEAVER_HOME"], "db.sqlite3")

    def attempt(self, *, status):
        self.environment["AGENTWEAVER_DATABASE_URL"] = self.target
        command = self.installation.start("move-to-postgresql")
        assert command.finish() == status, command.output
        assert "Traceback" not in command.output
        if status:
            del self.environment["AGENTWEAVER_DATABASE_URL"]
        return command.output

    def every_table(self, action):
        script = [sys.executable, "-m", "tests.support.every_table", action]
        return subprocess.check_output(script, env=self.environment, cwd=Path(__file__).parents[2])

    def rename_owner(self, name):
        with closing(sqlite3.connect(self.file)) as database, database:
            database.execute("UPDATE accounts_user SET first_name = ? WHERE id = 1", [name])


@pytest.fixture
def move(installation):
    return Move(installation)


def test_a_run_in_review_on_sqlite_lands_on_postgresql(move, installation, checkout, model):
    configure(checkout, checks=["ls *.txt"])
    model.script(write("hello.txt", "Hello\n"))
    server = installation.serve()
    run_id = server.start_run(checkout)
    server.wait_for_status(run_id, "awaiting_review")
    assert "is in use. Stop the server" in move.attempt(status=1)
    server.kill_everything()  # Which leaves the latest rows in the write-ahead log alone.
    files = [move.file, move.file.with_name("db.sqlite3-wal")]
    before = [file.read_bytes() for file in files]

    move.attempt(status=0)

    resumed = installation.start("run", "--resume", run_id)
    assert resumed.finish("approve\n") == 0, resumed.output
    assert checkout.read("hello.txt") == "Hello\n"
    assert [file.read_bytes() for file in files] == before
    assert "has tables already" in move.attempt(status=1)


def test_every_table_moves_whole_or_none_does(move):
    move.every_table("fill")
    move.rename_owner("A\0B")
    assert 'PostgreSQL refused row 1 of "accounts_user"' in move.attempt(status=1)
    move.rename_owner("Ada")
    before = json.loads(move.every_table("show"))

    move.attempt(status=0)

    move.file.unlink()
    assert json.loads(move.every_table("show")) == before
    assert (before["found"], before["next_id"]) == (True, 501)
