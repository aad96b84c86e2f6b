"""The full-text index of agent memory, and the SQL that asks it.

It is put up after migrations rather than by one. SQLite alters a table by rebuilding it, which
would silently drop the triggers that a migration had once made, and neither database lets a
migration change a column that the index is made from.
"""

from collections.abc import Sequence
from typing import Any

from django.db import connection, connections, transaction
from django.db.migrations import Migration
from django.db.models import Q
from django.db.models.expressions import RawSQL

TABLE = "memory_memory"
INDEX = "memory_memory_search"

# Punctuation goes first, or PostgreSQL would keep "parser.py" as one word where SQLite sees two.
_VECTOR = "to_tsvector('english', regexp_replace(content || ' ' || tags, '[[:punct:]]', ' ', 'g'))"
_DROP_POSTGRESQL = [f"ALTER TABLE IF EXISTS {TABLE} DROP COLUMN IF EXISTS search"]
# Stored, since a plan that skips an index on the expression would stem every row for every word.
_CREATE_POSTGRESQL = [
    f"ALTER TABLE {TABLE} ADD COLUMN search tsvector GENERATED ALWAYS AS ({_VECTOR}) STORED",
    f"CREATE INDEX {INDEX} ON {TABLE} USING gin (search) WITH (fastupdate = off)",
]

_ADD = f"INSERT INTO {INDEX}(rowid, content, tags) VALUES (new.id, new.content, new.tags);"
_REMOVE = (
    f"INSERT INTO {INDEX}({INDEX}, rowid, content, tags) "
    "VALUES ('delete', old.id, old.content, old.tags);"
)
_TRIGGERS = {"insert": _ADD, "delete": _REMOVE, "update": _REMOVE + _ADD}

_DROP_SQLITE = [
    *(f"DROP TRIGGER IF EXISTS {INDEX}_{event}" for event in _TRIGGERS),
    f"DROP TABLE IF EXISTS {INDEX}",
]
_CREATE_SQLITE = [
    f"CREATE VIRTUAL TABLE {INDEX} USING fts5(content, tags, content='{TABLE}', "
    "content_rowid='id', tokenize='porter unicode61 remove_diacritics 0')",
    *(
        f"CREATE TRIGGER {INDEX}_{event} AFTER {event} ON {TABLE} BEGIN {body} END"
        for event, body in _TRIGGERS.items()
    ),
    f"INSERT INTO {INDEX}({INDEX}) VALUES ('rebuild')",
]


def holding(words: Sequence[str]) -> Q:
    """Memories that hold some form of every one of the words, which are never read as syntax."""
    if connection.vendor == "sqlite":
        sql = f"SELECT rowid FROM {INDEX} WHERE {INDEX} MATCH %s"
        query = " ".join('"' + word.replace('"', '""') + '"' for word in words)
    else:
        sql = f"SELECT id FROM {TABLE} WHERE search @@ plainto_tsquery('english', %s)"
        query = " ".join(words)
    return Q(pk__in=RawSQL(sql, [query]))


def take_down(using: str, plan: Sequence[tuple[Migration, bool]] = (), **kwargs: Any) -> None:
    if any(migration.app_label == "memory" for migration, _ in plan):
        _execute(using, _DROP_SQLITE if connections[using].vendor == "sqlite" else _DROP_POSTGRESQL)


def put_up(using: str, **kwargs: Any) -> None:
    """Build the index afresh if any part of it is missing."""
    database = connections[using]
    if TABLE not in database.introspection.table_names():
        return
    if database.vendor == "sqlite":
        listing, statements = "SELECT name FROM sqlite_master", _DROP_SQLITE + _CREATE_SQLITE
        parts = {INDEX, *(f"{INDEX}_{event}" for event in _TRIGGERS)}
    else:
        listing = "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema()"
        parts, statements = {INDEX}, _DROP_POSTGRESQL + _CREATE_POSTGRESQL
    with database.cursor() as cursor:
        cursor.execute(listing)
        present = {name for (name,) in cursor.fetchall()}
    if not parts <= present:
        _execute(using, statements)


def _execute(using: str, statements: Sequence[str]) -> None:
    with transaction.atomic(using), connections[using].cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
