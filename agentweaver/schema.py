"""Keeping the database's tables in step with this version of the code."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from filelock import BaseFileLock, FileLock

from agentweaver.backups.database import snapshot
from projects.refusals import Refusal


class Schema:
    """What the database has had applied to it, and whether that is all."""

    def __init__(self) -> None:
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            raise Refusal("database_unavailable", f"Cannot open the database: {error}") from None
        self.applied = sorted(map(".".join, executor.loader.applied_migrations))
        require_known(self.applied, "The database", executor.loader)
        self.is_behind = bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def require_known(migrations: Iterable[str], subject: str, loader: MigrationLoader) -> None:
    squashed = [key for each in loader.disk_migrations.values() for key in each.replaces]
    if unknown := set(migrations) - set(map(".".join, [*loader.disk_migrations, *squashed])):
        raise Refusal(
            "database_too_new",
            f"{subject} comes from a newer Agentweaver: this one does not know its migration "
            f"{min(unknown)}. Nothing was changed. Upgrade Agentweaver, or use an older backup.",
        )


def migration_lock() -> BaseFileLock:
    return FileLock(settings.AGENTWEAVER_HOME / "migrate.lock", is_singleton=True)


def migrate() -> Path | None:
    """Bring the database up to date. Returns the copy that was made of it first, if any."""
    with migration_lock():
        schema = Schema()
        if not schema.is_behind:
            return None
        copy = _set_aside(schema) if schema.applied and connection.vendor == "sqlite" else None
        call_command("migrate", interactive=False, verbosity=0)
        return copy


def _set_aside(schema: Schema) -> Path:
    # Named for its schema, so that retrying a half-done upgrade cannot replace the good copy.
    name = f"before-migration-{len(schema.applied) + 1}.sqlite3"
    copy: Path = settings.AGENTWEAVER_HOME / "backups" / name
    try:
        copy.parent.mkdir(mode=0o700, exist_ok=True)
        with TemporaryDirectory(dir=copy.parent) as scratch, snapshot(Path(scratch, name)):
            Path(scratch, name).replace(copy)
    except (OSError, sqlite3.Error) as error:
        message = f"The database was not migrated, as it could not be copied to {copy}: {error}"
        raise Refusal("database_copy_failed", message) from None
    return copy
