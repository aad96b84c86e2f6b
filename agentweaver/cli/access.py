"""Ways in for whoever can run commands on the server."""

from datetime import timedelta
from typing import Annotated
from uuid import UUID

import typer

from agentweaver.cli.bootstrap import start_django


def token(
    read_only: Annotated[bool, typer.Option("--read-only", help="Let it change nothing.")] = False,
    project: Annotated[
        UUID | None, typer.Option(metavar="ID", help="Limit it to this project.")
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=3650, help="Let it expire after this many days.")
    ] = None,
) -> None:
    """Print a new API token for the first owner."""
    start_django()
    from projects.models import Project
    from projects.people.accounts.actions import create_api_token, ensure_first_owner

    only = Project.objects.filter(pk=project).first() if project else None
    if project and not only:
        raise typer.BadParameter("There is no such project.", param_hint="--project")
    lifetime = timedelta(days=days) if days else None
    owner = ensure_first_owner()
    typer.echo(
        create_api_token(
            owner, "Command line", read_only=read_only, project=only, lifetime=lifetime
        )
    )


def login(
    url: Annotated[
        str,
        typer.Option(
            metavar="BASE",
            envvar="AGENTWEAVER_PUBLIC_URL",
            help="The address at which you reach the server.",
        ),
    ] = "http://127.0.0.1:8000",
) -> None:
    """Print a new one-time sign-in link for the first owner."""
    if not url.lower().startswith(("http://", "https://")):
        raise typer.BadParameter("It must start with http:// or https://.", param_hint="--url")
    start_django()
    from projects.people.accounts.actions import create_sign_in_link, ensure_first_owner

    typer.echo(url.rstrip("/") + create_sign_in_link(ensure_first_owner()))
