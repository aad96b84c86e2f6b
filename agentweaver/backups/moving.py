"""Moving an installation's database from SQLite to PostgreSQL, in one transaction.

Rows go from SQLite's cursor straight into COPY. PostgreSQL reads the forms in which Django stores
UUIDs, times, booleans and JSON there, so no model's ``save``, ``auto_now`` or signal has a say.
"""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from agentweaver import schema
from projects.refusals import Refusal


def move_to_postgresql(file: Path) -> dict[type[Model], int]:
    """Fill the empty database from ``file``, which is only read. Returns each table's rows."""
    _require_empty_postgresql()
    # No command can start while the lock is held.
    with schema.migration_lock(), _reading(file) as source:
        _require_current(source, file)
        try:
            with transaction.atomic():
                return _fill_from(source)
        except DatabaseError as error:
            raise _failure("the move", error) from None


def _require_empty_postgresql() -> None:
    if connection.vendor != "postgresql":
        message = "Set AGENTWEAVER_DATABASE_URL to the postgres:// URL of an empty database."
        raise Refusal("wrong_database", message)
    if schema.Schema().applied or connection.introspection.table_names():
        raise Refusal(
            "not_empty",
            f"The database {connection.settings_dict['NAME']} has tables already. Create an empty "
            "one, name it in AGENTWEAVER_DATABASE_URL, and run this before any other command.",
        )


@contextmanager
def _reading(file: Path) -> Iterator[sqlite3.Connection]:
    if not file.is_file():
        message = f"There is no {file}. Set AGENTWEAVER_HOME as it was for the server."
        raise Refusal("nothing_to_move", message)
    with file.open("r+b") as opened:
        try:
            # In WAL mode every connection holds a lock on the file, even an idle one.
            fcntl.lockf(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            message = f"{file} is in use. Stop the server, its workers and any `agentweaver run`."
            raise Refusal("still_running", message) from None
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as source:
        source.execute("BEGIN")
        yield source


def _require_current(source: sqlite3.Connection, file: Path) -> None:
    applied = set(source.execute("SELECT app, name FROM django_migrations"))
    loader = MigrationLoader(None)
    schema.require_known(map(".".join, applied), str(file), loader)
    if not applied.issuperset(loader.graph.leaf_nodes()):
        raise Refusal(
            "database_too_old",
            f"{file} is from an older Agentweaver, and a move never changes it. Migrate it first: "
            "run `agentweaver doctor --quick` without AGENTWEAVER_DATABASE_URL.",
        )


def _fill_from(source: sqlite3.Connection) -> dict[type[Model], int]:
    models = [each for each in apps.get_models(include_auto_created=True) if not each._meta.proxy]
    tables = [model._meta.db_table for model in models]
    call_command("migrate", interactive=False, verbosity=0)
    # Migrating made content types and permissions, with other ids than the source's rows name.
    connection.check_constraints()
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
    moved = {model: _copy_rows(source, model) for model in models}
    for model in models:
        _continue_ids(source, model)
    connection.check_constraints()
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")
    return moved


def _copy_rows(source: sqlite3.Connection, model: type[Model]) -> int:
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    fields = sorted(model._meta.local_concrete_fields, key=lambda field: not field.primary_key)
    columns = ", ".join(quote(str(field.column)) for field in fields)
    with connection.cursor() as cursor:
        try:
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in source.execute(f"SELECT {columns} FROM {table}"):
                    try:
                        copy.write_row(row)
                    except psycopg.DataError as error:
                        raise _failure(f"row {row[0]} of {table}", error) from None
        except psycopg.Error as error:
            raise _failure(f"a row of {table}", error) from None
        return int(cursor.rowcount)


def _continue_ids(source: sqlite3.Connection, model: type[Model]) -> None:
    """From the last id ever given, so that a deleted row's is not given again."""
    table = model._meta.db_table
    last = source.execute("SELECT seq FROM sqlite_sequence WHERE name = ? AND seq > 0", [table])
    if (found := last.fetchone()) and (field := model._meta.auto_field):
        with connection.cursor() as cursor:
            statement = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(statement, [table, field.column, found[0]])


def _failure(subject: str, error: Exception) -> Refusal:
    return Refusal("move_failed", f"Nothing was moved. PostgreSQL refused {subject}: {error}")
