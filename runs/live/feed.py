"""One poller per web process notices new events, however many people are watching."""

import asyncio
import contextvars
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from uuid import UUID
from weakref import WeakKeyDictionary

from channels.db import DatabaseSyncToAsync
from django.db import OperationalError

from runs.models import Event, Run

POLL_SECONDS = 0.1
SILENCE_SECONDS = 15
BATCH = 500


@dataclass(eq=False)
class _Reader:
    run_id: UUID
    after: int
    news: asyncio.Event = field(default_factory=asyncio.Event)


class _Tailer:
    def __init__(self) -> None:
        self._readers: set[_Reader] = set()
        self._task: asyncio.Task[None] | None = None

    @contextmanager
    def serving(self, reader: _Reader) -> Iterator[None]:
        self._readers.add(reader)
        if self._task is None or self._task.done():
            # An empty context, since the task outlives the request that starts it.
            self._task = asyncio.create_task(self._poll(), context=contextvars.Context())
        try:
            yield
        finally:
            self._readers.discard(reader)

    async def _poll(self) -> None:
        while self._readers:
            with suppress(OperationalError):
                latest = await _latest_sequences({reader.run_id for reader in self._readers})
                for reader in self._readers:
                    if latest.get(reader.run_id, 0) > reader.after:
                        reader.news.set()
            await asyncio.sleep(POLL_SECONDS)


_tailers: WeakKeyDictionary[asyncio.AbstractEventLoop, _Tailer] = WeakKeyDictionary()


async def follow(run_id: UUID, after: int) -> AsyncGenerator[list[Event], None]:
    """Yield the events after a sequence as they come, until the run's last.

    An empty batch marks a stretch of silence, in which the caller can keep its connection alive.
    """
    reader = _Reader(run_id, after)
    with _tailers.setdefault(asyncio.get_running_loop(), _Tailer()).serving(reader):
        while True:
            reader.news.clear()
            events, is_over = await _read(run_id, reader.after)
            if events:
                reader.after = events[-1].sequence
                yield events
            if len(events) == BATCH:
                continue
            if is_over:
                return
            try:
                await asyncio.wait_for(reader.news.wait(), SILENCE_SECONDS)
            except TimeoutError:
                yield []


@DatabaseSyncToAsync
def _latest_sequences(run_ids: set[UUID]) -> dict[UUID, int]:
    return dict(Run.objects.filter(pk__in=run_ids).values_list("pk", "last_sequence"))


@DatabaseSyncToAsync
def _read(run_id: UUID, after: int) -> tuple[list[Event], bool]:
    # In this order, no event can slip in between the last batch and the end.
    is_over = not Run.objects.filter(pk=run_id).unfinished().exists()
    return list(Event.objects.filter(run_id=run_id, sequence__gt=after)[:BATCH]), is_over
