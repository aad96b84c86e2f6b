"""The few writes that every step and every call makes, without the query compiler.

Building a statement costs the ORM several times what the database takes to run it. The fields
still convert their own values. No signal is sent. Everywhere else, use the ORM.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model
from django.db.models.expressions import RawSQL


def insert(*rows: Model) -> None:
    """As ``bulk_create``, for a few rows of one model. Only a lone row is told its id."""
    connection, model = connections[DEFAULT_DB_ALIAS], type(rows[0])
    fields = [field for field in _fields(model).values() if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = [f.get_db_prep_save(f.pre_save(row, True), connection) for row in rows for f in fields]
    marks = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
    is_sqlite = connection.vendor == "sqlite"
    statement = f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES {marks}'
    with connection.cursor() as cursor:
        cursor.execute(statement if is_sqlite else f"{statement} RETURNING id", values)
        if len(rows) == 1:
            rows[0].pk = cursor.lastrowid if is_sqlite else cursor.fetchone()[0]
            rows[0]._state.adding, rows[0]._state.db = False, DEFAULT_DB_ALIAS


def update(model: type[Model], where: Mapping[str, object], **values: object) -> bool:
    """As ``filter(**where).update(**values)``, for equality alone. True if a row matched."""
    connection, fields = connections[DEFAULT_DB_ALIAS], _fields(model)
    parameters: list[Any] = []

    def equation(name: str, value: object) -> str:
        if not isinstance(value, RawSQL):
            parameters.append(fields[name].get_db_prep_save(value, connection))
            return f'"{fields[name].column}" = %s'
        parameters.extend(value.params)
        return f'"{fields[name].column}" = {value.sql}'

    changes = ", ".join(map(equation, values, values.values()))
    conditions = " AND ".join(map(equation, where, where.values()))
    with connection.cursor() as cursor:
        cursor.execute(
            f'UPDATE "{model._meta.db_table}" SET {changes} WHERE {conditions}', parameters
        )
        return bool(cursor.rowcount)


@cache
def _fields(model: type[Model]) -> dict[str, Field[Any, Any]]:
    return {field.attname: field for field in model._meta.concrete_fields}
