"""The web server's process."""

import socket

import uvicorn
from django.urls import get_resolver

from agentweaver.supervisor.reports import Reporter

MAX_SOCKET_MESSAGE_BYTES = 64 * 1024


def serve_pages(listener: int, report: Reporter) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                report("alive")

    get_resolver().check()  # Imports every view now, and not during the first request.
    config = uvicorn.Config(
        "agentweaver.asgi:application",
        log_config=None,
        access_log=False,  # The path of a sign-in link is a secret.
        server_header=False,
        timeout_graceful_shutdown=1,  # An open stream would otherwise hold it up for ever.
        ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
    )
    Server(config).run([socket.socket(fileno=listener)])
