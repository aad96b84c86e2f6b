"""Backing up an installation, restoring one, and moving one to PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentweaver.cli.bootstrap import exit_on_refusal, start_django

if TYPE_CHECKING:
    from agentweaver.backups.archive import Manifest


def backup(
    destination: Annotated[
        Path, typer.Argument(help="The file to write, or a folder for a file named by the time.")
    ],
) -> None:
    """Save the database, the secret key and runs' git state to one file. Runs may go on."""
    start_django(migrate=False)
    from django.template.defaultfilters import filesizeformat

    from agentweaver.backups.saving import back_up
    from agentweaver.cli.terminal.screen import inert

    if destination.is_dir():
        destination /= f"agentweaver-{datetime.now(UTC):%Y%m%d-%H%M%S}.tar.gz"
    with exit_on_refusal(), _explaining("No backup was written"):
        manifest = back_up(destination.absolute())
    for project in manifest.projects:
        if not project.is_saved:
            missing = f'The repository of "{project.name}" is not at {project.path}'
            typer.echo(inert(f"! {missing}, so none of it was saved."), err=True)
    typer.echo(
        f"Saved {_contents(manifest)} to {destination} "
        f"({filesizeformat(destination.stat().st_size)}). It holds the secret key: keep it private."
    )


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The backup.")],
    moved: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="An adopted repository's new path. Repeatable."),
    ] = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Make missing repositories from the backup.")
    ] = False,
) -> None:
    """Fill an empty data directory and database from a backup."""
    paths = dict(map(_old_and_new, moved or []))
    start_django(migrate=False)
    from agentweaver.backups import restoring
    from agentweaver.cli.terminal.screen import inert

    with exit_on_refusal(), _explaining("The restore did not finish"):
        manifest, notes = restoring.restore(file, paths, rebuild=rebuild)
    for note in notes:
        typer.echo(inert(f"! {note}"))
    typer.echo(
        f"Restored {_contents(manifest)}, as of {manifest.created_at:%Y-%m-%d %H:%M} UTC. "
        "Start it with `agentweaver serve`."
    )


def move_to_postgresql() -> None:
    """Copy the SQLite database into the empty one that AGENTWEAVER_DATABASE_URL names."""
    start_django(migrate=False)
    from django.conf import settings

    from agentweaver.backups import moving

    file = settings.AGENTWEAVER_HOME / "db.sqlite3"
    with exit_on_refusal(), _explaining("Nothing was moved"):
        rows = moving.move_to_postgresql(file)
    typer.echo(
        f"Moved {sum(rows.values()):,} rows of {len(rows)} tables. From now on, give every command "
        f"this AGENTWEAVER_DATABASE_URL. {file} is as it was: delete it once you are satisfied."
    )


def _old_and_new(pair: str) -> tuple[Path, Path]:
    old, _, new = pair.partition("=")
    if not old or not new:
        raise typer.BadParameter("Write it as OLD_PATH=NEW_PATH.", param_hint="--moved")
    return Path(old).expanduser(), Path(new).expanduser().resolve()


def _contents(manifest: "Manifest") -> str:
    counts = {"project": len(manifest.projects), "unfinished run": manifest.unfinished_runs}
    return " and ".join(f"{n} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items())


@contextmanager
def _explaining(outcome: str) -> Iterator[None]:
    """A full disk or a forbidden folder deserves a sentence, and not a traceback."""
    from projects.refusals import Refusal

    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise Refusal("file_error", f"{outcome}: {error}") from None
