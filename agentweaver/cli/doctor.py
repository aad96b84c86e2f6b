"""Finding what would stop a run, before one is started."""

from pathlib import Path
from typing import Annotated

import typer

from agentweaver.cli.bootstrap import exit_on_refusal, start_django


def doctor(
    repo: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also try this repository's worktree, setup and checks."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Call no model, and run none of a project's commands.")
    ] = False,
) -> None:
    """Check the model, sandbox, git, database, workers, disk and projects. Exits 1 on a problem."""
    start_django()
    from agentweaver.cli.terminal.examining import Examination
    from projects.people.accounts.actions import ensure_first_owner

    examination = Examination(ensure_first_owner(), is_quick=quick)
    with exit_on_refusal():
        if repo:
            examination.of_repository(repo)
        else:
            examination.of_everything()
    raise typer.Exit(examination.conclude())
