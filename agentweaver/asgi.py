"""The ASGI application: Django and MCP over HTTP, and Channels for the run page's socket."""

import os

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import SessionMiddlewareStack
from django.core.asgi import get_asgi_application

from agentweaver.asgi_middleware import limit_body, same_origin_only

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentweaver.settings")
django_application = get_asgi_application()

# These need the apps loaded.
from agentweaver.asgi_middleware import release_before_sending  # noqa: E402
from agentweaver.mcp_server.auth import with_mcp  # noqa: E402
from runs.web.live.routing import websocket_urlpatterns  # noqa: E402

application = ProtocolTypeRouter(
    {
        "http": with_mcp(limit_body(release_before_sending(django_application))),
        "websocket": same_origin_only(SessionMiddlewareStack(URLRouter(websocket_urlpatterns))),
    }
)
