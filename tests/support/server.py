"""The real ``agentweaver`` command in processes of its own, with its own data."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

PATIENCE_SECONDS = 180


def wait_for(condition, explain=lambda: "", pause=0.1):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"It never happened.\n{explain()}"
        time.sleep(pause)
    return result


def living():
    """The parent, process group and command line of every process, by id."""
    columns = [f"-o{name}=" for name in ("pid", "ppid", "pgid", "stat", "args")]
    listing = subprocess.check_output(["ps", "-Aww", *columns], text=True, errors="replace")
    rows = [line.split(maxsplit=4) for line in listing.splitlines()]
    return {int(r[0]): (int(r[1]), int(r[2]), r[-1]) for r in rows if not r[3].startswith("Z")}


def family_of(ancestor):
    """A process and all that descend from it."""
    everyone, members = living(), {ancestor}
    while more := {pid for pid, row in everyone.items() if row[0] in members} - members:
        members |= more
    return {pid: row for pid, row in everyone.items() if pid in members}


def kill_family(ancestor):
    """As a power cut would: all are frozen first, so that none can react to another's death."""
    frozen, moving = set(), {ancestor}
    while moving:
        _signal_each(moving, signal.SIGSTOP)
        frozen |= moving
        moving = family_of(ancestor).keys() - frozen
    _signal_each(frozen, signal.SIGKILL)


def _signal_each(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def heed_signals():
    """A background job, such as a CI run, ignores Ctrl-C, and under nohup a hang-up too."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Command:
    def __init__(self, installation, arguments):
        self.installation = installation
        self.log = installation.directory.parent / f"{uuid.uuid4()}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [installation.program, *map(str, arguments)],
                cwd=installation.directory,
                env=installation.environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                text=True,
                start_new_session=True,
                preexec_fn=heed_signals,
            )

    @property
    def output(self):
        return self.log.read_text()

    def expect(self, pattern):
        wait_for(
            lambda: re.search(pattern, self.output) or self.process.poll() is not None,
            lambda: self.output,
        )
        found = re.search(pattern, self.output)
        assert found, self.output
        return found

    def finish(self, typed=""):
        self.process.communicate(typed, timeout=PATIENCE_SECONDS)
        return self.process.returncode

    def send(self, number):
        """Signal the foreground process group, as a terminal does."""
        os.killpg(self.process.pid, number)

    def family(self):
        return family_of(self.process.pid)

    def kill_everything(self):
        kill_family(self.process.pid)
        self.finish()


class Server(Command):
    @cached_property
    def link(self):
        return self.expect(r"(http://\S+/accounts/link/\S+)\n")[1]

    @cached_property
    def url(self):
        return self.expect(r"running at (http://\S+:\d+)\D")[1]

    def api(self, path, body=None, method=None):
        response = httpx.request(
            method or ("GET" if body is None else "POST"),
            f"{self.url}/api/{path}",
            json=body,
            headers={"Authorization": f"Bearer {self.installation.token}"},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            verify=False,  # There is no TLS here, and loading certificates costs more than a call.
        )
        assert response.is_success, response.text + self.output
        return response.json()

    def start_run(self, checkout, **fields):
        project = self.api("projects", {"origin": "local", "working_directory": str(checkout.path)})
        fields.setdefault("task", "Add a greeting")
        return self.api(f"projects/{project['project_id']}/runs", fields)["run_id"]

    def wait_for_status(self, run_id, status):
        def settled():
            run = self.api(f"runs/{run_id}")
            return run if run["status"] == status or run["ended_at"] else None

        run = wait_for(settled, lambda: self.output, pause=0.3)  # Each look costs git commands.
        assert run["status"] == status, run["result"] + self.output
        return run


class Installation:
    def __init__(self, root, database_url):
        self.program = Path(sys.executable).with_name("agentweaver")
        self.directory = root / "working-directory"
        self.directory.mkdir()
        # Files of the user's own that share their names with our packages.
        for name in ("memory", "projects", "runs", "workflows"):
            (self.directory / f"{name}.py").write_text("raise SystemExit('Wrong module.')\n")
        self.environment = {
            **os.environ,
            "AGENTWEAVER_HOME": str(root / "home"),
            "AGENTWEAVER_DATABASE_URL": database_url,
        }
        self.commands = []

    def start(self, *arguments, kind=Command):
        self.commands.append(kind(self, arguments))
        return self.commands[-1]

    def serve(self, *arguments, command="serve"):
        server = self.start(command, "--port", "0", *arguments, kind=Server)
        server.expect("running at")
        return server

    @cached_property
    def token(self):
        command = self.start("token")
        assert command.finish() == 0, command.output
        return command.output.strip()


@contextmanager
def empty_database():
    """The URL of a new PostgreSQL database, or nothing when the tests run on SQLite."""
    if not (url := os.environ.get("TEST_DATABASE_URL")):
        yield ""
        return
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield urlsplit(url)._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def installation(tmp_path_factory):
    with empty_database() as url:
        installation = Installation(tmp_path_factory.mktemp("installation"), url)
        yield installation
        for command in installation.commands:
            if command.process.poll() is None:
                command.kill_everything()


@pytest.fixture(scope="session")
def first_start(tmp_path_factory, saved_database):
    """An installation in which one command has made the tables, the first owner and a token."""
    with empty_database() as url:
        installation = Installation(tmp_path_factory.mktemp("first-start"), url)
        if saved_database and saved_database.exists():
            (home := Path(installation.environment["AGENTWEAVER_HOME"])).mkdir(mode=0o700)
            shutil.copy(saved_database, home / "db.sqlite3")
        assert installation.token
        yield installation


@pytest.fixture
def migrated(installation, first_start):
    """Makes ``installation`` a copy of ``first_start``, which spares it five seconds or more."""
    source, target = first_start.environment, installation.environment
    shutil.copytree(source["AGENTWEAVER_HOME"], target["AGENTWEAVER_HOME"])
    installation.token = first_start.token
    if url := os.environ.get("TEST_DATABASE_URL"):
        template, name = (
            urlsplit(each["AGENTWEAVER_DATABASE_URL"]).path[1:] for each in (source, target)
        )
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name}")
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest tests start first, so that no process is left with one when the rest are done."""
    items.sort(key=lambda item: {"installation", "world"}.isdisjoint(item.fixturenames))
