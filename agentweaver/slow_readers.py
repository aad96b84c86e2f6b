"""Django keeps a request's database connection until the client has read the whole response."""

from typing import Any

from asgiref.sync import sync_to_async

from agentweaver.body_limit import Application, Message, Receive
from projects.connections import release_connection


def release_before_sending(django: Application) -> Application:
    async def application(scope: Any, receive: Receive, send: Any) -> None:
        async def send_released(message: Message) -> None:
            if message["type"] == "http.response.start":
                await sync_to_async(release_connection)()  # On the thread that ran the view.
            await send(message)

        await django(scope, receive, send_released)

    return application
