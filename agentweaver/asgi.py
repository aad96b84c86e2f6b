"""The ASGI application: Django and MCP over HTTP, and Channels for the run page's socket."""

import os

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import AllowedHostsOriginValidator
from channels.sessions import SessionMiddlewareStack
from django.core.asgi import get_asgi_application

from agentweaver.body_limit import limit_body

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentweaver.settings")
django_application = get_asgi_application()

# These need the apps loaded.
from agentweaver.mcp_server.door import with_mcp  # noqa: E402
from runs.live.routing import websocket_urlpatterns  # noqa: E402

application = ProtocolTypeRouter(
    {
        "http": with_mcp(limit_body(django_application)),
        "websocket": AllowedHostsOriginValidator(
            SessionMiddlewareStack(URLRouter(websocket_urlpatterns))
        ),
    }
)
