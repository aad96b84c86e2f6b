"""The time by which runs fall due. Hosts disagree about it, so PostgreSQL is asked."""

from datetime import datetime, timedelta

from django.db import connection
from django.db.models.expressions import RawSQL
from django.utils import timezone


def now() -> datetime:
    if connection.vendor == "sqlite":  # It runs on this machine, and has no clock of its own.
        return timezone.now()
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement_timestamp()")
        moment: datetime = cursor.fetchone()[0]
    return moment


def after(seconds: float) -> datetime | RawSQL:
    """A value to write, which costs no query of its own."""
    if connection.vendor == "sqlite":
        return timezone.now() + timedelta(seconds=seconds)
    return RawSQL("statement_timestamp() + make_interval(secs => %s)", [seconds])
