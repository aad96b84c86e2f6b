"""Two ways to keep workers going while they are killed. Each method that kills is a victim."""

import os
import signal
import time
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection

from runs.models import Run
from runs.worker.driver import POLL_SECONDS, Driver
from tests.support.faults.workers import fork
from tests.support.server import kill_family


class BareCrew:
    """Two workers that compete for runs. They start at once, so that kills can come fast."""

    def __init__(self, random):
        self.random = random
        self.workers = [fork(self._drive), fork(self._drive)]
        self.victims = [self.worker, self.worker_with_its_commands]

    def is_at_work(self):
        return bool(owners() & {worker.pid for worker in self.workers})

    def worker(self):
        self._replace(lambda pid: os.kill(pid, signal.SIGKILL))

    def worker_with_its_commands(self):
        self._replace(kill_family)

    def close(self):
        for worker in self.workers:
            kill_family(worker.pid)
            worker.join()

    def _replace(self, kill):
        self.random.shuffle(self.workers)
        busy = owners()
        self.workers.sort(key=lambda worker: worker.pid in busy)
        kill(self.workers[-1].pid)
        self.workers[-1].join()
        assert self.workers[-1].exitcode == -signal.SIGKILL
        self.workers[-1] = fork(self._drive)

    def _drive(self):
        driver = Driver()
        while True:
            driver.tick(Run.objects.all())
            time.sleep(POLL_SECONDS)


class SupervisedCrew:
    """``agentweaver worker``, on the test's own database and data directory."""

    def __init__(self, random, installation):
        self.random, self.installation = random, installation
        installation.environment |= {
            "AGENTWEAVER_HOME": str(settings.AGENTWEAVER_HOME),
            "AGENTWEAVER_SECRET_KEY": settings.SECRET_KEY,
            "AGENTWEAVER_LEASE_SECONDS": str(settings.AGENTWEAVER_LEASE_SECONDS),
            "AGENTWEAVER_DATABASE_URL": _test_database_url(),
        }
        self.command = installation.start("worker")
        self.victims = [self.busy_worker, self.idle_worker, self.group, self.everything]

    def is_at_work(self):
        self._busy = min(owners() & self.command.family().keys(), default=None)
        return self._busy is not None

    def busy_worker(self):
        os.kill(self._busy, signal.SIGKILL)

    def idle_worker(self):
        """Or the monitor or the pusher, which look the same from outside."""
        family = self.command.family()
        siblings = [pid for pid, row in family.items() if row[0] == family[self._busy][0]]
        os.kill(self.random.choice(sorted(set(siblings) - {self._busy})), signal.SIGKILL)

    def group(self):
        os.killpg(os.getpgid(self._busy), signal.SIGKILL)

    def everything(self):
        self.command.kill_everything()
        self.command = self.installation.start("worker")

    def close(self):
        self.command.send(signal.SIGTERM)
        assert self.command.finish() == 0, self.command.output


def owners():
    names = Run.objects.exclude(lease_owner="").values_list("lease_owner", flat=True)
    return {int(name.rpartition(":")[2]) for name in names}


def _test_database_url():
    name = connection.settings_dict["NAME"]
    if url := os.environ.get("TEST_DATABASE_URL"):
        return urlsplit(url)._replace(path=f"/{name}").geturl()
    return f"sqlite:///{name}"
