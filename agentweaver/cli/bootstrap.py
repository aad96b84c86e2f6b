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
    from django.core.exceptions import ImproperlyConfigured, PermissionDenied

    from projects.refusals import Refusal

    try:
        yield
    except (Refusal, PermissionDenied, ImproperlyConfigured) as refusal:
        typer.echo(f"Error: {refusal}", err=True)
        raise typer.Exit(1) from None


def start_django(*, migrate: bool = True) -> None:
    """Load the settings, check git and bring the database up to date."""
    with exit_on_refusal():
        load_settings()

        from agentweaver import schema
        from projects.repository.git import require_git

        require_git()
        if migrate and (copy := schema.migrate()):
            typer.echo(f"The database was migrated. A copy from before is {copy}", err=True)


def load_settings() -> None:
    import django

    # Not setdefault: the user's shell may name the settings of their own Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "agentweaver.settings"
    # GitPython raises on import without git, before require_git could explain.
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
    django.setup()


def installed_tools() -> Catalog:
    """Tools import models, so Django is loaded, but with no database and no data directory."""
    from django.apps import apps

    if not apps.ready:
        for name in [name for name in os.environ if name.startswith("AGENTWEAVER_")]:
            del os.environ[name]
        with TemporaryDirectory() as home:
            os.environ["AGENTWEAVER_HOME"] = home
            load_settings()

    from runs.agents.tools.catalog import catalog

    return catalog()
