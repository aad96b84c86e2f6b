"""Telling workers to look for work. They also look unasked, so a lost wakeup costs only time."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection, transaction

CHANNEL = "agentweaver_runs"
GLANCE_SECONDS = 0.02


def wake_workers() -> None:
    """They hear it when the caller's transaction commits."""
    if connection.vendor == "sqlite":
        transaction.on_commit(_touch)
    else:
        with connection.cursor() as cursor:
            cursor.execute(f"NOTIFY {CHANNEL}")


class Wakeup:
    """LISTEN on PostgreSQL. SQLite has nothing like it, so there a file's time is watched."""

    def __init__(self) -> None:
        self._listener: Any = None
        self._touched_at = 0

    def wait(self, seconds: float) -> bool:
        """Whether a wakeup came within this time, or may have since the last wait."""
        if connection.vendor == "sqlite":
            return self._watch_file(seconds)
        try:
            with connection.wrap_database_errors:
                return self._listen(seconds)
        except OperationalError:
            connection.close()
            time.sleep(seconds)
            return False

    def _listen(self, seconds: float) -> bool:
        with connection.cursor() as cursor:
            if self._listener is not connection.connection:
                cursor.execute(f"LISTEN {CHANNEL}")
                self._listener = connection.connection
                return True
        return bool(list(connection.connection.notifies(timeout=seconds, stop_after=1)))

    def _watch_file(self, seconds: float) -> bool:
        file, deadline = _file(), time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(FileNotFoundError):
                if (touched_at := file.stat().st_mtime_ns) != self._touched_at:
                    self._touched_at = touched_at
                    return True
            time.sleep(GLANCE_SECONDS)
        return False


def _touch() -> None:
    with suppress(OSError):  # As on a full disk.
        _file().touch()


def _file() -> Path:
    return Path(settings.AGENTWEAVER_HOME) / "bell"
