"""A full disk is waited out. It says nothing about the work, so it fails no step and no check."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from projects.refusals import Refusal
from runs.engine.context import StepContext
from runs.engine.routing.required_gates import is_after_landing
from runs.models import PendingRequest

RESERVE_MIB = 50
WAIT_SECONDS = (15, 60, 300, 900)


def wait_for_disk_space(context: StepContext) -> None:
    """Park the run if the data directory or the repository is short of space."""
    for place in filter(Path.is_dir, (settings.AGENTWEAVER_HOME, context.project.path)):
        is_short = shutil.disk_usage(place).free < RESERVE_MIB * 1024**2
        if is_short and not is_after_landing(context.run, context.step):
            kind = PendingRequest.Kind.DISK_FULL
            waits = context.step.requests.filter(kind=kind).count()
            seconds = WAIT_SECONDS[min(waits, len(WAIT_SECONDS) - 1)]
            message = f"The disk that holds {place} has less than {RESERVE_MIB} MiB free."
            context.back_off(f"room:{waits}", kind, f"{message} Make room.", seconds)


@contextmanager
def needing_disk_space(context: StepContext) -> Iterator[None]:
    """Start only with room, and put a failure down to the disk if it has filled meanwhile."""
    wait_for_disk_space(context)
    try:
        yield
    except (Refusal, OSError):
        wait_for_disk_space(context)
        raise
