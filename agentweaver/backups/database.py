"""The database as a file, by each database's own means."""

import os
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from django.db import connection

from projects.refusals import Refusal


@contextmanager
def snapshot(copy: Path) -> Iterator[None]:
    """Copy the database, holding up no writer. Queries in the block see what the copy holds."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        # Not atomic(), which on SQLite would take the write lock.
        cursor.execute("BEGIN" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            if is_sqlite:
                cursor.execute("SELECT count(*) FROM sqlite_master")  # The first read pins it.
                with closing(sqlite3.connect(copy)) as target:
                    connection.connection.backup(target)
            else:
                cursor.execute("SELECT pg_export_snapshot()")
                moment = f"--snapshot={cursor.fetchone()[0]}"
                with copy.open("wb") as file:
                    _run("pg_dump", "--format=custom", moment, stdout=file)
            yield
        finally:
            connection.connection.rollback()


def load(copy: Path) -> None:
    """Fill the empty database from a copy: wholly, or not at all."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(copy)) as source:
            source.backup(connection.connection)
    else:
        with copy.open("rb") as file:
            _run("pg_restore", "--single-transaction", "--no-owner", "--no-acl", stdin=file)


def _run(
    program: str, *options: str, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None
) -> None:
    """Run one of PostgreSQL's programs. They take psql's arguments, and its password variable."""
    (_, *arguments), variables = connection.client.settings_to_cmd_args_env(
        connection.settings_dict, [*options, "--no-password", "--dbname"]
    )
    try:
        done = subprocess.run(
            [program, *arguments],
            env={**os.environ, **(variables or {})},
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
    except FileNotFoundError:
        message = f"There is no {program} on PATH. Install PostgreSQL's client programs."
        raise Refusal("program_missing", message) from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise Refusal("database_copy_failed", f"{program} failed: {reason}")
