"""SQLite is migrated once, and later test processes start from a copy in pytest's cache.

Migrating costs each process five seconds. ``pytest --cache-clear`` drops the copy.
"""

import hashlib
import inspect
import os
import shutil

import django
import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from memory.search import index


@pytest.fixture(scope="session")
def saved_database(pytestconfig, django_db_use_migrations):
    """Where the copy belongs, named for the code that makes its tables. None if none is kept."""
    cache = getattr(pytestconfig, "cache", None)
    if connection.vendor != "sqlite" or not cache or not django_db_use_migrations:
        return None
    migrations = sorted(MigrationLoader(None).disk_migrations.items())
    modules = [index, *(inspect.getmodule(migration) for _, migration in migrations)]
    digest = hashlib.sha256("".join(map(inspect.getsource, modules)).encode()).hexdigest()
    return cache.mkdir("databases") / f"{django.__version__}-{digest}.sqlite3"


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_keepdb, django_db_modify_db_settings, saved_database):
    if saved_database and saved_database.exists():
        shutil.copy(saved_database, connection.settings_dict["TEST"]["NAME"])
        return True
    return django_db_keepdb


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker, saved_database):
    if saved_database and not saved_database.exists():
        unfinished = saved_database.with_suffix(f".{os.getpid()}")
        with django_db_blocker.unblock(), connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(unfinished)])
        unfinished.replace(saved_database)
