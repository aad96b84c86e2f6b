import multiprocessing

import pytest

from projects.squads.actions import cast_starter_squad
from tests.support.faults.workload import Workload


@pytest.fixture
def workload(transactional_db, project, owner, checkout, model):
    cast_starter_squad(project)
    yield Workload(project, owner, checkout, model)
    for worker in multiprocessing.active_children():  # Left by a test that failed.
        worker.kill()
        worker.join()
