"""What 200 open run pages and event streams cost a real server, and what it costs at rest."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from itertools import cycle
from pathlib import Path
from statistics import median

import httpx
import pytest
from django.conf import settings
from websockets.asyncio.client import connect

from runs.web.live.feed import SILENCE_SECONDS, SILENCES_PER_CHECK
from tests.runs.coordinator.children.test_fans import FAN
from tests.support.coordination import Team, writes
from tests.support.model_server import hang, say
from tests.support.server import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")

SOCKETS, STREAMS = 150, 50
ROUNDS = 3
REST_SECONDS = 4
# Each viewer is a member with a session and a token of their own.
ENROL = f"""
import json, django
django.setup()
from django.test import Client
from projects.people.accounts.actions import create_api_token
from projects.people.accounts.models import User
from projects.models import Project, Role

def enrol(name):
    user, client = User.objects.create_user(name), Client()
    Project.objects.get().memberships.create(user=user, role=Role.CONTRIBUTOR)
    client.force_login(user)
    return client.session.session_key, create_api_token(user, "Watching")

print(json.dumps([enrol(f"viewer{{n}}") for n in range({SOCKETS + STREAMS})]))
"""


def cpu_seconds(pids):
    rows = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(ticks) for row in rows for ticks in row[11:15]) / os.sysconf("SC_CLK_TCK")


def megabytes(server):
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in server.family())
    return sum(int(re.search(r"^Pss: +(\d+)", text, re.M)[1]) for text in rollups) / 1024


def cpu_percent(server, seconds):
    """Of one core, by all of the server's processes."""
    pids = server.family()
    before, start = cpu_seconds(pids), time.monotonic()
    time.sleep(seconds)
    return 100 * (cpu_seconds(pids) - before) / (time.monotonic() - start)


def start_runs(server, checkout, model):
    """Eight wait for review, eight are in a model call, and four have two children in one."""
    team = Team()
    team.does = {
        "Study one.": [hang()],
        "Study two.": [hang()],
        "Ponder": [say("Let me think about this ", stalls=True)],
        "Greet": writes(hello="Hello\n"),
    }
    model.respond_with(team)
    checkout.write({".agentweaver/workflows/fan.yaml": FAN})
    project = server.api("projects", {"origin": "local", "working_directory": str(checkout.path)})

    def start(count, **fields):
        path = f"projects/{project['project_id']}/runs"
        return [server.api(path, fields)["run_id"] for _ in range(count)]

    in_review = start(8, task="Greet")
    for run_id in in_review:
        server.wait_for_status(run_id, "awaiting_review")
    calls = len(model.requests) + 16
    at_work = start(8, task="Ponder") + start(4, task="Divide", workflow_id="fan")
    wait_for(lambda: len(model.requests) >= calls, lambda: server.output)
    return project["project_id"], in_review + at_work


def enrol(installation):
    environment = installation.environment | {"DJANGO_SETTINGS_MODULE": "agentweaver.settings"}
    return json.loads(subprocess.check_output([sys.executable, "-c", ENROL], env=environment))


def cookie(session):
    return {"Cookie": f"{settings.SESSION_COOKIE_NAME}={session}"}


async def read_socket(server, run, session, heard):
    url = f"ws{server.url[4:]}/runs/{run['run_id']}/live/{run['last_sequence']}/"
    options = {"origin": server.url, "proxy": None, "ping_interval": None, "open_timeout": 60}
    async with connect(url, additional_headers=cookie(session), **options) as socket:
        async for message in socket:
            heard.append(message)


async def read_stream(http, run, token, heard):
    url = f"/api/runs/{run['run_id']}/stream?after={run['last_sequence'] - 1}"
    async with http.stream("GET", url, headers={"Authorization": f"Bearer {token}"}) as response:
        async for text in response.aiter_text():
            heard.append(text)


@asynccontextmanager
async def watched(server, runs, viewers):
    """Gives a list for each viewer, of what they hear after their first message."""
    heard, limits = [[] for _ in viewers], httpx.Limits(max_connections=None)
    http = httpx.AsyncClient(base_url=server.url, limits=limits, timeout=60, trust_env=False)
    async with http, asyncio.TaskGroup() as group:
        tasks = [
            group.create_task(
                read_socket(server, run, session, heard[n])
                if n < SOCKETS
                else read_stream(http, run, token, heard[n])
            )
            for n, (run, (session, token)) in enumerate(zip(cycle(runs), viewers, strict=False))
        ]
        await asyncio.to_thread(wait_for, lambda: all(heard), lambda: server.output)
        await asyncio.sleep(1.5)
        for messages in heard:
            messages.clear()
        yield heard
        assert not any(task.done() for task in tasks)
        for task in tasks:
            task.cancel()


def test_viewers(installation, checkout, model, report):
    installation.environment |= model.environment()
    assert installation.token  # Which also migrates, as only the very first start does.
    starts, server = [], None
    for _ in range(ROUNDS):
        if server:
            server.kill_everything()
        began = time.monotonic()
        server = installation.serve()
        starts.append(time.monotonic() - began)
    report("Start-up, until pages and workers answer", median(starts), " s")
    report("Idle CPU, of one core", median(cpu_percent(server, 2) for _ in range(ROUNDS)), "%")
    report(
        "Idle memory (PSS)", megabytes(server), " MB", detail=f"{len(server.family())} processes"
    )

    project_id, run_ids = start_runs(server, checkout, model)
    viewers = enrol(installation)
    runs = [server.api(f"runs/{run_id}") for run_id in run_ids]
    browser = httpx.Client(base_url=server.url, headers=cookie(viewers[0][0]), trust_env=False)

    def measure(seconds):
        answers = [browser.get(f"/projects/{project_id}/", timeout=60) for _ in range(5)]
        assert {answer.status_code for answer in answers} == {200}
        page = median(answer.elapsed.total_seconds() for answer in answers)
        return cpu_percent(server, seconds), 1000 * page, megabytes(server)

    async def measure_watched():
        async with watched(server, runs, viewers) as heard:
            # For as long as it takes each viewer to be checked and greeted once.
            figures = await asyncio.to_thread(measure, SILENCE_SECONDS * SILENCES_PER_CHECK)
            await asyncio.to_thread(wait_for, lambda: all(heard))
            return figures

    with browser:
        rounds = [(measure(REST_SECONDS), asyncio.run(measure_watched())) for _ in range(ROUNDS)]
    alone, busy = (
        [median(each) for each in zip(*side, strict=True)] for side in zip(*rounds, strict=True)
    )
    cpu, page, memory = zip(busy, alone, strict=True)
    detail = "{:.1f}% against {:.1f}% of one core".format(*cpu)
    report("200 live viewers: more CPU", cpu[0] - cpu[1], " points", target=5, detail=detail)
    detail = "{:.0f} ms against {:.0f} ms".format(*page)
    report("200 live viewers: time of the run list", page[0] / page[1], detail=detail)
    report("200 live viewers: more memory", memory[0] - rounds[0][0][2], " MB")
    assert "Traceback" not in server.output
