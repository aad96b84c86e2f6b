"""What a command does before it can touch the database, and how it reports a refusal."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import typer

from workflows.language.tools import Catalog


@contextmanager
def exit_on_refusal() -> Iterator[None]:
    """Turn a refusal into its message on standard error and exit status 1. Also a decorator."""
    from django.core.exceptions import PermissionDenied

    from projects.refusals import Refusal

    try:
        yield
    except (Refusal, PermissionDenied) as refusal:
        typer.echo(f"Error: {refusal}", err=True)
        raise typer.Exit(1) from None


def start_django() -> None:
    """Load the settings, check git and bring the database up to date."""
    import django

    # Not setdefault: the user's shell may name the settings of their own Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "agentweaver.settings"
    # GitPython raises on import without git, before require_git could explain.
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
    with exit_on_refusal():
        django.setup()

        from projects.git import require_git

        require_git()
        _migrate()


def installed_tools() -> Catalog:
    """Tools import models, so Django is loaded, but with no database and no data directory."""
    import django
    from django.apps import apps

    if not apps.ready:
        for name in [name for name in os.environ if name.startswith("AGENTWEAVER_")]:
            del os.environ[name]
        with TemporaryDirectory() as home:
            os.environ.update(
                AGENTWEAVER_HOME=home,
                DJANGO_SETTINGS_MODULE="agentweaver.settings",
                GIT_PYTHON_REFRESH="quiet",
            )
            django.setup()

    from runs.agents.tools.catalog import catalog

    return catalog()


def _migrate() -> None:
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor
    from filelock import FileLock

    from projects.refusals import Refusal

    with FileLock(settings.AGENTWEAVER_HOME / "migrate.lock"):
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise Refusal("database_unavailable", f"Cannot open the database: {error}") from None
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
