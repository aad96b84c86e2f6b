"""SIGKILL at random moments, with four jobs always under way. ``TEST_KILLS`` says how often."""

import os
import time
from collections import Counter
from itertools import cycle, islice
from random import Random

import pytest

from runs.models import Event, Run
from tests.support.faults.conditions import assert_nothing_lost
from tests.support.faults.crews import BareCrew, SupervisedCrew
from tests.support.faults.workload import KINDS
from tests.support.server import wait_for

pytestmark = pytest.mark.slow

JOBS_AT_ONCE = 4
LONGEST_PAUSE_SECONDS = 2


@pytest.fixture
def random():
    return Random(os.environ.get("TEST_SEED", "1"))


def survive(workload, crew, random, kills):
    kinds = cycle(KINDS)

    def tend(jobs):
        # The cap on recoveries is for a step that kills its worker, not for bad luck.
        Run.objects.filter(recoveries__gt=2).update(recoveries=0)
        workload.approve_reviews()
        assert not Run.objects.filter(status="paused", claimable_at=None).values("status_message")
        for kind in islice(kinds, max(0, jobs - workload.unfinished.count())):
            workload.start(kind)
        return True

    victims = list(islice(cycle(crew.victims), int(os.environ.get("TEST_KILLS", kills))))
    random.shuffle(victims)
    try:
        for kill in victims:
            wait_for(lambda: tend(JOBS_AT_ONCE) and crew.is_at_work())
            time.sleep(random.uniform(0, LONGEST_PAUSE_SECONDS))
            wait_for(lambda: tend(JOBS_AT_ONCE) and crew.is_at_work())
            kill()
        wait_for(lambda: tend(0) and not workload.unfinished.exists())
    finally:
        crew.close()

    recoveries = Event.objects.filter(type="run.recovered").count()
    print(dict(Counter(kill.__name__ for kill in victims)), end=": ")  # noqa: T201
    print(f"{len(workload.jobs)} jobs, {recoveries} recoveries")  # noqa: T201
    assert recoveries
    assert_nothing_lost(workload, calls_in_flight=recoveries)


def test_bare_workers(workload, settings, random):
    workload.warm_up()
    settings.AGENTWEAVER_LEASE_SECONDS = 1

    survive(workload, BareCrew(random), random, kills=20)


def test_supervised_workers(workload, settings, random, installation, model):
    settings.AGENTWEAVER_LEASE_SECONDS = 2
    installation.environment |= model.environment()

    survive(workload, SupervisedCrew(random, installation), random, kills=8)
