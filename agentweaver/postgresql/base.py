"""Threads share a small pool. A process's main thread has a connection of its own.

django-q2 forks from main threads, and a pool that is open at a fork shares its sockets with the
child. The main thread also renews the leases, which must never wait behind the runs.
"""

import os
import threading
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.db.backends.postgresql import base

IDLE_SECONDS = 60
# Each end gives up on a silent host in 30 s. TCP would take two hours, with its rows still locked.
KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4}


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, settings_dict: dict[str, Any], alias: str = DEFAULT_DB_ALIAS) -> None:
        if threading.current_thread() is not threading.main_thread():
            size = settings.AGENTWEAVER_DATABASE_POOL_SIZE
            pool = {"min_size": 0, "max_size": size, "max_idle": IDLE_SECONDS}
            options = {**settings_dict["OPTIONS"], "pool": pool}
            settings_dict = {**settings_dict, "CONN_MAX_AGE": 0, "OPTIONS": options}
        super().__init__(settings_dict, alias)

    def get_connection_params(self) -> dict[str, Any]:
        return KEEPALIVES | super().get_connection_params()

    def _configure_connection(self, connection: Any) -> bool:
        """Django calls it once for each new connection, pooled or not."""
        connection.execute("; ".join(f"SET tcp_{name} = {n}" for name, n in KEEPALIVES.items()))
        super()._configure_connection(connection)  # type: ignore[misc]
        return True

    def close_pool(self) -> None:
        """From the main thread too, as when the database is about to be dropped."""
        if pool := self._connection_pools.pop(self.alias, None):  # type: ignore[attr-defined]
            pool.close()


# Should a process fork with one open after all, the child starts its own.
os.register_at_fork(after_in_child=DatabaseWrapper._connection_pools.clear)  # type: ignore[attr-defined]
