from typing import Any

from channels.security.websocket import WebsocketDenier
from django.urls import path, re_path

from runs.web.live.consumers import EditorRunConsumer, RunConsumer

# Django's stubs know only HTTP views.
websocket_urlpatterns: list[Any] = [
    path("runs/<uuid:run_id>/live/<int:after>/", RunConsumer.as_asgi()),  # type: ignore[arg-type]
    path("runs/<uuid:run_id>/live/editor/<int:after>/", EditorRunConsumer.as_asgi()),  # type: ignore[arg-type]
    re_path("", WebsocketDenier.as_asgi()),  # type: ignore[arg-type]
]
