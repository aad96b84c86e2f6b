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


def insert(row: Model) -> None:
    """As ``save``, except that the row is not told its id."""
    connection, meta = connections[DEFAULT_DB_ALIAS], row._meta
    fields = [field for field in _fields(type(row)).values() if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
    marks = ", ".join(["%s"] * len(values))
    with connection.cursor() as cursor:
        cursor.execute(f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({marks})', values)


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
