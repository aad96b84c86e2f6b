"""A django-q2 cluster that shows its supervisor that work still flows through it."""

import gc
import os
import signal
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django_q.brokers import Broker
from django_q.cluster import Cluster
from django_q.conf import Conf
from django_q.signals import post_execute_in_worker, pre_execute
from django_q.signing import SignedPackage

from agentweaver.supervisor.leaving import heed_leave, is_leaving
from agentweaver.supervisor.reports import Reporter
from agentweaver.supervisor.run_loop import run_loop

CANARY_SECONDS = 1


class CanaryBroker(Broker):  # type: ignore[misc]
    """Hands its cluster a task each second, and reports when it comes back.

    The canary passes through the cluster's pusher, queue, a worker and the monitor. It never
    enters the database, where canaries could pile up or be answered by another host. It is also
    the offer to start the run loop, so the cluster always has a worker that claims its work.
    """

    def __init__(self, report: Reporter, canary: Callable[[], object]) -> None:
        super().__init__()
        self.report = report
        self.canary = canary
        self.canary_due = 0.0

    def dequeue(self) -> list[tuple[str, str]]:
        time.sleep(max(0, self.canary_due - time.monotonic()))
        self.canary_due = time.monotonic() + CANARY_SECONDS
        task = {"id": "canary", "name": "canary", "func": self.canary, "args": (), "kwargs": {}}
        return [] if is_leaving() else [("canary", SignedPackage.dumps(task))]

    def acknowledge(self, task_id: str) -> None:
        self.report("alive", Conf.WORKERS)

    def set_stat(self, key: str, value: str, timeout: int) -> None:
        """Nothing reads these statistics, and saving them writes two files twice a second."""


def run_cluster(report: Reporter) -> None:
    """Run the cluster that Q_CLUSTER_NAME names, until its sentinel dies."""

    def started(**_: Any) -> None:
        report("busy", os.getpid())

    def ended(**_: Any) -> None:
        report("idle", os.getpid())

    pre_execute.connect(started)
    post_execute_in_worker.connect(ended)
    cluster = Cluster(CanaryBroker(report, partial(run_loop, Conf.CLUSTER_NAME, report)))
    heed_leave()
    # django-q2's own handler would wait for the tasks in hand, which may take an hour.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # The collector would otherwise copy the memory that the forks share.
    cluster.start()
    cluster.sentinel.join()
