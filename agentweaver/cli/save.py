"""Saves a file among a project's workflows, as the page's import does."""

from pathlib import Path
from typing import Annotated

import typer

from agentweaver.cli.bootstrap import exit_on_refusal, start_django
from workflows.language import MAX_DOCUMENT_BYTES


def save(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A JSON flow or a workflow's YAML.", readable=False),
    ],
    name: Annotated[
        str, typer.Option(metavar="ID", help="The id to save it under. Default: its own.")
    ] = "",
    force: Annotated[
        bool, typer.Option("--force", help="Replace the workflow that has this id.")
    ] = False,
    repo: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A git repository, or a folder of one. Default: the project you are in.",
        ),
    ] = None,
) -> None:
    """Check a flow or a workflow, and save it in the project. Exits with 1 if it is not saved."""
    start_django()
    from agentweaver.cli.terminal.starting import folder_around, project_at
    from projects.people.accounts.actions import ensure_first_owner
    from projects.refusals import Refusal
    from workflows.library.importing import import_workflow

    with exit_on_refusal():
        shown = typer.format_filename(file)
        try:
            with file.open("rb") as opened:
                source = opened.read(MAX_DOCUMENT_BYTES + 1)
        except OSError as error:
            raise Refusal("unreadable_file", f"Cannot read {shown}: {error.strerror}.") from None
        user = ensure_first_owner()
        project = project_at(user, repo or folder_around(Path.cwd()))
        try:
            saved, warnings = import_workflow(
                user, project, source, new_id=name, file_name=shown,
                if_taken="replace" if force else "refuse",
            )  # fmt: skip
        except Refusal as refusal:
            if refusal.code != "workflow_exists":
                raise
            remedy = "Choose another with --name, or replace it with --force."
            raise Refusal(refusal.code, f"{refusal.message} {remedy}") from None
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(f"Saved {saved.id} as {project.from_top(saved.source)}.")
