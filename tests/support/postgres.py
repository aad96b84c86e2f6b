"""A PostgreSQL server of the test's own, with the default limit of 100 connections."""

import os
import shutil
import socket
import subprocess
import tempfile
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


@pytest.fixture
def postgres():
    found = [shutil.which("pg_ctl"), *Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]
    if not (program := next(filter(None, found), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(program).parent, Path(folder))
        server.start()
        yield server
        server.crash()
