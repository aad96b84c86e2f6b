"""The run page's socket. It only sends: whatever a person does is an ordinary POST."""

import asyncio
import logging
from contextlib import aclosing, suppress
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.contrib.auth import get_user
from django.http import Http404, HttpRequest

from projects.people.accounts.models import User
from projects.people.accounts.throttling import address_of, count_failed_sign_in, count_socket
from projects.refusals import TooManyRequests
from runs.web.access import get_run
from runs.web.live.feed import ShutOut, changes
from runs.web.pages.editor_updates import EditorUpdates
from runs.web.pages.run_page import RunPage
from runs.web.pages.updates import Updates

logger = logging.getLogger(__name__)

# Close codes, which static/js/run-live.js reads. After any other, the page connects again.
RUN_ENDED = 4000
NO_ACCESS = 4404
TOO_MANY = 4429
SERVER_ERROR = 4500

# Our pages send none. A few are let pass, for a proxy or an extension that keeps sockets alive.
MAX_MESSAGES = 100

# Fragments of streamed text that arrive within this time are sent together.
PAUSE_SECONDS = 0.15


class RunConsumer(AsyncJsonWebsocketConsumer):
    """Sends ``{sequence, html}``: all that changed since the sequence in the address."""

    updates: type[Updates] = Updates
    _pushing: asyncio.Task[None] | None = None
    _messages = 0

    async def connect(self) -> None:
        await self.accept()
        self._pushing = asyncio.create_task(self._push(**self.scope["url_route"]["kwargs"]))

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        self._messages += 1
        if self._messages == MAX_MESSAGES + 1 and self._pushing and self._pushing.cancel():
            await self.close(TOO_MANY)

    async def disconnect(self, code: int) -> None:
        if self._pushing:
            self._pushing.cancel()

    async def _push(self, run_id: UUID, after: int) -> None:
        self._run_id, self._updates = run_id, self.updates(after)
        code = RUN_ENDED
        try:
            await database_sync_to_async(self._admit)()
            await self._follow()
        except (Http404, ShutOut):
            code = NO_ACCESS
        except TooManyRequests:
            code = TOO_MANY
        except Exception:
            logger.exception("The live updates of run %s failed", run_id)
            code = SERVER_ERROR
        await self.close(code)

    async def _follow(self) -> None:
        # Off the shared thread: rendering a diff must not hold up everyone else's updates.
        render = database_sync_to_async(self._render, thread_sensitive=False)
        async with aclosing(changes(self._run_id, self._may_watch, with_children=True)) as signs:
            async for has_news in signs:
                html = await render() if has_news else ""
                with suppress(OSError):  # The page has just gone, and ``disconnect`` follows.
                    await self.send_json({"sequence": self._updates.sequence, "html": html})
                if not self._updates.may_change:
                    return
                await asyncio.sleep(PAUSE_SECONDS)

    def _render(self) -> str:
        user = self._user()
        return self._updates.catch_up(RunPage(user, get_run(user, self._run_id)))

    def _admit(self) -> None:
        try:
            user = self._user()
        except Http404:
            if self.scope["session"].session_key:
                count_failed_sign_in(address_of(self.scope))
            raise
        self._project = get_run(user, self._run_id).project
        count_socket(user)

    def _may_watch(self) -> bool:
        return self._project.role_of(self._user()) is not None

    def _user(self) -> User:
        """Read afresh each time, so that signing out or losing a role takes effect at once."""
        session, request = self.scope["session"], HttpRequest()
        request.session = session.__class__(session.session_key)
        if not isinstance(user := get_user(request), User):
            raise Http404
        return user


class EditorRunConsumer(RunConsumer):
    """For the workflow editor, which shows less of the run."""

    updates = EditorUpdates
