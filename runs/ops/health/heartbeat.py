"""How supervisors let other processes know that a cluster takes work: each touches a file."""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

BEAT_SECONDS = 4
FADES_AFTER_SECONDS = 30


def beat(cluster: str) -> None:
    with suppress(OSError):  # A full disk must not stop the supervisor.
        if not (own := _own_file(cluster)).exists():
            own.parent.mkdir(parents=True, exist_ok=True)
            _forget_the_killed(cluster)
        own.touch()


def stop(cluster: str) -> None:
    with suppress(OSError):
        _own_file(cluster).unlink()


def is_beating(cluster: str) -> bool:
    return count(cluster) > 0


def count(cluster: str) -> int:
    """How many supervisors run the cluster."""
    return sum(map(_is_fresh, _folder(cluster).glob("*")))


def _forget_the_killed(cluster: str) -> None:
    for file in _folder(cluster).glob("*"):
        if not _is_fresh(file):
            file.unlink(missing_ok=True)


def _is_fresh(file: Path) -> bool:
    with suppress(OSError):
        return time.time() - file.stat().st_mtime < FADES_AFTER_SECONDS
    return False


def _own_file(cluster: str) -> Path:
    return _folder(cluster) / f"{socket.gethostname()}-{os.getpid()}"


def _folder(cluster: str) -> Path:
    return Path(settings.AGENTWEAVER_HOME, "pulse", cluster)
