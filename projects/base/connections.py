"""A hundred runs may wait at once, and PostgreSQL has no connection to spare for each."""

from django.db import connection


def release_connection() -> None:
    """Before a wait, give the pool this thread's connection. The next query takes another."""
    if getattr(connection, "pool", None) and not connection.in_atomic_block:
        connection.close()
