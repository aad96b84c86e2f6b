"""The server: whole, or as two halves for several hosts."""

import errno
import socket
from typing import TYPE_CHECKING, Annotated

import typer

from agentweaver.cli.bootstrap import exit_on_refusal, start_django

if TYPE_CHECKING:
    from agentweaver.supervisor.services import Service

Host = Annotated[str, typer.Option(help="The address or name to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")]

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}


def serve(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the web server and the workers, and print a sign-in link."""
    with exit_on_refusal(), _listen(host, port) as listener:
        start_django()
        from django.conf import settings

        from agentweaver.supervisor.loop import supervise
        from projects.people.accounts.actions import create_sign_in_link, ensure_first_owner

        owner = ensure_first_owner()
        address = _address(host, listener)
        public = settings.AGENTWEAVER_PUBLIC_URL or address

        def greet() -> None:
            typer.echo(
                f"Agentweaver is running at {address}, with its data in "
                f"{settings.AGENTWEAVER_HOME}\n\n"
                f"Sign in as {owner} with this link, which works once:\n\n"
                f"    {public}{create_sign_in_link(owner)}\n\n"
                "Press Ctrl-C to stop."
            )

        supervise([_web_service(host, listener), *_clusters()], greet)


def web(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the web server alone."""
    with exit_on_refusal(), _listen(host, port) as listener:
        start_django()
        from agentweaver.supervisor.loop import supervise

        greeting = f"The web server is running at {_address(host, listener)}"
        supervise([_web_service(host, listener)], lambda: typer.echo(greeting))


def worker() -> None:
    """Run the workers alone."""
    start_django()
    from agentweaver.supervisor.loop import supervise

    with exit_on_refusal():
        supervise(_clusters(), lambda: typer.echo("The workers are running."))


def _web_service(host: str, listener: socket.socket) -> "Service":
    from agentweaver.supervisor.services import WebService

    if host not in EVERY_ADDRESS:
        return WebService(listener, [_bracketed(host)])
    typer.echo(
        f"Other machines may call this one {socket.gethostname()}. "
        "List any other name or address in AGENTWEAVER_ALLOWED_HOSTS."
    )
    return WebService(listener, [socket.gethostname()])


def _clusters() -> "list[Service]":
    from agentweaver.supervisor.services import JobsService, RunsService

    return [JobsService(), RunsService()]


def _listen(host: str, port: int) -> socket.socket:
    from projects.refusals import Refusal

    if not host:  # To the socket library, an empty host means every address.
        raise typer.BadParameter("It must not be empty.", param_hint="--host")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        message = f"Cannot listen on {host}, port {port}: {error.strerror}."
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} is in use. Stop what uses it, or choose another with --port."
        raise Refusal("cannot_listen", message) from None


def _address(host: str, listener: socket.socket) -> str:
    return f"http://{EVERY_ADDRESS.get(host) or _bracketed(host)}:{listener.getsockname()[1]}"


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
