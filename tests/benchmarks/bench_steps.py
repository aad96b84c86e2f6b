"""What the engine adds to a step, beside two other engines and beside the least that Django can."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import pytest
from django.db import connection, transaction
from django.utils import timezone

from runs.models import Event, Run
from tests.support.runs import conditions, work
from tests.support.server import empty_database

STEPS, ROUNDS = 100, 9


@pytest.fixture
def peer(tmp_path):
    program = [Path(sys.prefix, "peers/bin/python"), Path(__file__).parent / "peers/steps.py"]
    with (
        empty_database() as url,
        subprocess.Popen(
            [*program, str(STEPS), tmp_path, url], stdin=-1, stdout=-1, text=True, bufsize=1
        ) as process,
    ):

        def seconds_per_step(name):
            process.stdin.write(f"{name}\n")
            return float(process.stdout.readline())

        yield seconds_per_step


def ours(start):
    run = work(start(conditions(STEPS + 1)))
    assert run.status == "completed", run.status_message
    began = list(run.steps.values_list("started_at", flat=True))
    return (began[STEPS] - began[0]).total_seconds() / STEPS


def bare_django(start):
    """One fenced UPDATE and one INSERT."""
    run = start()
    began = time.perf_counter()
    for number in range(STEPS):
        with transaction.atomic():
            Run.objects.filter(pk=run.pk, lease_token=0).update(claimable_at=timezone.now())
            Event.objects.create(run=run, sequence=1000 + number, type="step", payload={})
    return (time.perf_counter() - began) / STEPS


@pytest.mark.django_db(transaction=True)
def test_durable_step(start, peer, report):
    engines = {
        "ours": partial(ours, start),
        "DBOS": partial(peer, "DBOS"),
        "LangGraph": partial(peer, "LangGraph"),
        "bare Django": partial(bare_django, start),
    }
    _warm_up, *rounds = [{name: go() for name, go in engines.items()} for _ in range(ROUNDS + 1)]

    report(
        f"A durable step on {connection.display_name}, against the faster of DBOS and LangGraph",
        median(each["ours"] / min(each["DBOS"], each["LangGraph"]) for each in rounds),
        target=1.0 if connection.vendor == "sqlite" else 1.3,
        detail=", ".join(
            f"{name} {1000 * median(each[name] for each in rounds):.2f} ms" for name in engines
        ),
    )
