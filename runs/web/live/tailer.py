"""One poller per web process notices what has moved, however many people are watching."""

import asyncio
import contextvars
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from uuid import UUID
from weakref import WeakKeyDictionary

from asgiref.sync import sync_to_async
from django.db import Error, connection, connections
from django.db.models import Max, OuterRef, Subquery

from projects.base.connections import release_connection
from runs.models import Event, Run
from runs.web.live import relay
from runs.web.pages.timeline import DELTA

T = TypeVar("T")
Marks = dict[UUID, int]
"""For each run, a number that changes when it moves."""

POLL_SECONDS = 0.1
# The pause grows to this while nothing happens on the whole site.
QUIET_POLL_SECONDS = 0.4
# How often to look at children, and at every run whether or not there was a sign of news.
SWEEP_SECONDS = 1


@dataclass(eq=False)
class Reader:
    run_id: UUID
    news: asyncio.Event = field(default_factory=asyncio.Event)


class Tailer:
    """Lives for as long as it has readers."""

    def __init__(self) -> None:
        self._readers: set[Reader] = set()
        self._of_children: set[Reader] = set()
        self._thread = ThreadPoolExecutor(1, "tailer")
        self._rung = asyncio.Event()
        self._runs: Marks = {}
        self._children: Marks = {}
        signs = relay.listen(self._hear) if relay.is_configured() else self._poll()
        # An empty context, since the tasks outlive the request that starts them.
        self._tasks = [
            asyncio.create_task(work, context=contextvars.Context())
            for work in (signs, self._tail())
        ]

    @classmethod
    @contextmanager
    def serving(cls, reader: Reader, with_children: bool) -> Iterator["Tailer"]:
        loop = asyncio.get_running_loop()
        tailer = _tailers[loop] = _tailers.get(loop) or cls()
        tailer._readers.add(reader)
        if with_children:
            tailer._of_children.add(reader)
        try:
            yield tailer
        finally:
            tailer._readers.discard(reader)
            tailer._of_children.discard(reader)
            if not tailer._readers:
                _tailers.pop(loop)._stop()

    async def ask(self, question: Callable[[], T]) -> T:
        """For quick queries, which would cost less than opening SQLite afresh for each."""

        def answer() -> T:
            try:
                return question()
            except Error:
                connection.close()
                raise
            finally:
                release_connection()

        return await sync_to_async(answer, thread_sensitive=False, executor=self._thread)()

    def _stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._thread.submit(connections.close_all)
        self._thread.shutdown(wait=False)

    def _hear(self, run_ids: Collection[UUID]) -> None:
        if any(reader.run_id in run_ids for reader in self._readers):
            self._rung.set()

    async def _poll(self) -> None:
        """The newest id is only a sign: on PostgreSQL a lower one may be committed later."""
        newest, pause = None, POLL_SECONDS
        while True:
            pause = min(pause * 1.05, QUIET_POLL_SECONDS)
            with suppress(Error):
                before, newest = newest, await self.ask(_newest_event)
                if newest != before:
                    self._rung.set()
                    pause = POLL_SECONDS
            await asyncio.sleep(pause)

    async def _tail(self) -> None:
        sweep_at = 0.0
        while True:
            self._rung.clear()
            if is_sweep := time.monotonic() >= sweep_at:
                sweep_at = time.monotonic() + SWEEP_SECONDS
            with suppress(Error):  # The next sweep makes up for it.
                await self._look(self._runs, _marks_of_runs, self._readers)
                if is_sweep:
                    await self._look(self._children, _marks_of_children, self._of_children)
            await asyncio.sleep(relay.PAUSE_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(sweep_at - time.monotonic()):
                    await self._rung.wait()

    async def _look(
        self, known: Marks, read: Callable[[set[UUID]], Marks], readers: set[Reader]
    ) -> None:
        marks = await self.ask(partial(read, {reader.run_id for reader in readers}))
        for reader in readers:
            if marks.get(reader.run_id) != known.get(reader.run_id):
                reader.news.set()
        known.clear()
        known.update(marks)


_tailers: WeakKeyDictionary[asyncio.AbstractEventLoop, Tailer] = WeakKeyDictionary()


def _newest_event() -> int | None:
    newest: int | None = Event.objects.aggregate(newest=Max("pk"))["newest"]
    return newest


def _marks_of_runs(run_ids: set[UUID]) -> Marks:
    return dict(Run.objects.filter(pk__in=run_ids).order_by().values_list("pk", "last_sequence"))


def _marks_of_children(run_ids: set[UUID]) -> Marks:
    """What a child does shows on its parent's page, except for the text that it streams."""
    events = Event.objects.filter(run=OuterRef("pk")).exclude(type=DELTA)
    latest = Subquery(events.order_by("-sequence").values("sequence")[:1])
    sums: defaultdict[UUID, int] = defaultdict(int)
    for parent, sequence in Run.objects.filter(parent__in=run_ids).values_list("parent", latest):
        sums[parent] += sequence or 0
    return sums
