"""Only our own pages may open a WebSocket, since a browser sends it our cookies from any page."""

from typing import Any

from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from agentweaver.body_limit import Application, Receive


def same_origin_only(application: Any) -> Application:
    """Channels' own validator ignores the port, and so admits any other server on localhost."""

    async def guarded(scope: Any, receive: Receive, send: Any) -> None:
        headers = {name: value.decode("latin-1").lower() for name, value in scope["headers"]}
        host = headers.get(b"host", "")
        schemes = ["https"] if settings.SECURE_SSL_REDIRECT else ["http", "https"]
        is_same = headers.get(b"origin") in [f"{scheme}://{host}" for scheme in schemes]
        is_ours = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        chosen: Any = application if is_same and is_ours else WebsocketDenier.as_asgi()
        await chosen(scope, receive, send)

    return guarded
