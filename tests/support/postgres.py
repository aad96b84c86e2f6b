"""A temporary PostgreSQL server, with the default limit of 100 connections.

A test gets one of its own from the ``postgres`` fixture. ``python -m tests.support.postgres
COMMAND...`` runs a command with TEST_DATABASE_URL set to one.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL

import pytest


class Postgres:
    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "-U", "postgres", "--auth", "trust", "-E", "UTF8", "--no-locale", "-N")

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments, "-D", self.folder / "data"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=DEVNULL)


def find_programs():
    found = [shutil.which("pg_ctl"), *Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]
    return next((Path(program).parent for program in found if program), None)


@contextmanager
def temporary_server(programs):
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(programs, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.crash()


@pytest.fixture
def postgres():
    if not (programs := find_programs()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with temporary_server(programs) as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def _test_database_first(request):
    """The pool keeps the name that it first saw, so no thread may see the server's own database."""
    if os.environ.get("TEST_DATABASE_URL"):
        request.getfixturevalue("django_db_setup")


def run_with_server(command):
    if not (programs := find_programs()):
        return "PostgreSQL is not installed. Install it, or set TEST_DATABASE_URL to a server."
    with temporary_server(programs) as server:
        return subprocess.call(command, env=os.environ | {"TEST_DATABASE_URL": server.url})


if __name__ == "__main__":
    sys.exit(run_with_server(sys.argv[1:]))
