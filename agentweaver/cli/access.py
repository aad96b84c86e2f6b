"""Ways in for whoever can run commands on the server."""

from typing import Annotated

import typer

from agentweaver.cli.bootstrap import start_django


def token() -> None:
    """Print a new API token for the first owner."""
    start_django()
    from projects.accounts.actions import create_api_token, ensure_first_owner

    typer.echo(create_api_token(ensure_first_owner(), "Command line"))


def login(
    url: Annotated[
        str, typer.Option(metavar="BASE", help="The address at which you reach the server.")
    ] = "http://127.0.0.1:8000",
) -> None:
    """Print a new one-time sign-in link for the first owner."""
    if not url.lower().startswith(("http://", "https://")):
        raise typer.BadParameter("It must start with http:// or https://.", param_hint="--url")
    start_django()
    from projects.accounts.actions import create_sign_in_link, ensure_first_owner

    typer.echo(url.rstrip("/") + create_sign_in_link(ensure_first_owner()))
