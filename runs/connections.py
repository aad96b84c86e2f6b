"""A hundred runs may wait at once, and PostgreSQL has no connection to spare for each."""

from django.db import connection


def release_connection() -> None:
    """Give up this thread's server connection before a long wait. The next query opens one."""
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()
