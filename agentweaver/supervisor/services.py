"""The things that are kept running, and what each needs when it stops."""

import logging
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error, connection

from agentweaver.supervisor.background import start_timers
from agentweaver.supervisor.groups import Group, is_running
from projects.jobs import claiming, tasks
from runs.engine import clock, lease
from runs.models import Run
from runs.models.run import RunQuerySet
from runs.ops.health import heartbeat
from runs.worker import jobs

logger = logging.getLogger("agentweaver.supervisor")

MAX_DELAY_SECONDS = 30
STABLE_SECONDS = 60
START_SECONDS = 120
SILENCE_SECONDS = 20


class Service:
    """A process group that is started again when it dies, after ever longer pauses."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.group: Group | None = None
        self.failures = 0
        self._start_at = 0.0
        self._delay = 0.0

    @property
    def is_ready(self) -> bool:
        return self.group is not None and self.group.reports.alive_at is not None

    def tend(self) -> None:
        if self.group is None:
            if time.monotonic() >= self._start_at:
                self.group = self.start()
            return
        self.group.listen()
        if (status := self.group.leader.poll()) is not None:
            self._restart(self.group, f"exited with status {status}", crashed=True)
        elif self.is_wedged(self.group):
            self._restart(self.group, "stopped taking work", crashed=False)

    def stop(self, *, crashed: bool = False) -> None:
        if group := self.group:
            self.group = None
            group.end()
            with _tolerating_outage():
                self.hand_back(group, crashed=crashed)

    def start(self) -> Group:
        raise NotImplementedError

    def leave(self) -> None:
        """Take no more work."""

    def is_at_work(self) -> bool:
        return False

    def is_wedged(self, group: Group) -> bool:
        return False

    def hand_back(self, group: Group, *, crashed: bool) -> None:
        """Free whatever the ended group held."""

    def _restart(self, group: Group, why: str, *, crashed: bool) -> None:
        self.failures += 1
        was_stable = time.monotonic() - group.started_at > STABLE_SECONDS
        self._delay = 1 if was_stable else min(self._delay * 2 or 1, MAX_DELAY_SECONDS)
        logger.warning("The %s %s. The next try is in %d s.", self.name, why, self._delay)
        self.stop(crashed=crashed)
        self._start_at = time.monotonic() + self._delay


class WebService(Service):
    """The supervisor owns the socket, so a request during a restart waits and is not refused."""

    def __init__(self, listener: socket.socket, hosts: list[str]) -> None:
        super().__init__("web server")
        self._listener = listener
        self._hosts = [*settings.ALLOWED_HOSTS, *hosts]

    def start(self) -> Group:
        environment = {"AGENTWEAVER_ALLOWED_HOSTS": ",".join(self._hosts)}
        return Group(environment, [self._listener.fileno()])


class ClusterService(Service):
    def __init__(self, cluster: str) -> None:
        super().__init__(f"{cluster} cluster")
        self._cluster = cluster
        self._full_at = self._beat_at = 0.0

    def tend(self) -> None:
        super().tend()
        if self.is_ready and time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + heartbeat.BEAT_SECONDS
            heartbeat.beat(self._cluster)

    def stop(self, *, crashed: bool = False) -> None:
        heartbeat.stop(self._cluster)
        self._beat_at = 0.0
        super().stop(crashed=crashed)

    def start(self) -> Group:
        return Group({"Q_CLUSTER_NAME": self._cluster})

    def leave(self) -> None:
        if self.group:
            self.group.ask_to_leave()

    def is_at_work(self) -> bool:
        if self.group is None or self.group.leader.poll() is not None:
            return False
        self.group.listen()
        return any(map(is_running, self.group.reports.busy_workers))

    def is_wedged(self, group: Group) -> bool:
        """No canary has come back for a while, although a worker was free to take it.

        Or the worker in the run loop is frozen, which lets canaries pass by.
        """
        now, reports = time.monotonic(), group.reports
        if reports.alive_at is None:
            return now - group.started_at > START_SECONDS
        lapsed = now - settings.AGENTWEAVER_LEASE_SECONDS - SILENCE_SECONDS
        if any(at < lapsed and is_running(pid) for pid, at in reports.ticked_at.items()):
            return True
        if sum(map(is_running, reports.busy_workers)) >= reports.workers:
            self._full_at = now
        return now - max(reports.alive_at, self._full_at) > SILENCE_SECONDS


class JobsService(ClusterService):
    def __init__(self) -> None:
        super().__init__(tasks.CLUSTER)
        self._timers = start_timers()

    def tend(self) -> None:
        super().tend()
        for timer in self._timers:
            with _tolerating_outage():
                timer.tick()

    def hand_back(self, group: Group, *, crashed: bool) -> None:
        claiming.hand_back(group.id)


class RunsService(ClusterService):
    def __init__(self) -> None:
        super().__init__(jobs.CLUSTER)

    def hand_back(self, group: Group, *, crashed: bool) -> None:
        runs = _runs_of(group)
        if crashed:
            # Expired and not released, so that a run which causes crashes uses up its attempts.
            runs.update(claimable_at=clock.now())
        else:
            lease.release(runs, clock.now())


def _runs_of(group: Group) -> RunQuerySet:
    return Run.objects.filter(lease_owner__startswith=claiming.owner_prefix(group.id))


@contextmanager
def _tolerating_outage() -> Iterator[None]:
    try:
        yield
    except Error as error:
        logger.warning("The database is not answering: %s", error)
        connection.close()
