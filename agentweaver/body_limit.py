"""Django spools a whole request body to disk before any middleware can refuse it."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from django.conf import settings

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Application = Callable[[Any, Receive, Any], Awaitable[None]]


def limit_body(application: Application) -> Application:
    """End a body as soon as it is over the limit. ``InputLimitsMiddleware`` then answers 413."""

    async def limited(scope: Any, receive: Receive, send: Any) -> None:
        room: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

        async def receive_within_limit() -> Message:
            nonlocal room
            message = await receive()
            while room < 0 and message["type"] == "http.request":
                message = await receive()  # Django now listens only for a disconnect.
            room -= len(message.get("body", b""))
            return {**message, "more_body": False} if room < 0 else message

        await application(scope, receive_within_limit, send)

    return limited
