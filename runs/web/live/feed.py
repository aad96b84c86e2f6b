"""Waiting for a run to move, for as long as the one who waits may see it."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from itertools import count
from uuid import UUID

from channels.db import DatabaseSyncToAsync

from runs.models import Event, Run
from runs.web.live.tailer import Reader, Tailer

SILENCE_SECONDS = 15
# A watcher who gets nothing learns nothing, so their access is checked only now and then.
SILENCES_PER_CHECK = 4
BATCH = 500


class ShutOut(Exception):
    """The watcher may no longer see the run."""


async def changes(
    run_id: UUID, may_watch: Callable[[], bool], *, with_children: bool = False
) -> AsyncGenerator[bool, None]:
    """Yield True at once, and whenever there may be news. The caller checks access as it reads.

    False marks a stretch of silence, in which the caller can keep its connection alive.
    """
    reader, silences = Reader(run_id), count(1)
    with Tailer.serving(reader, with_children) as tailer:
        yield True
        while True:
            try:
                async with asyncio.timeout(SILENCE_SECONDS):
                    await reader.news.wait()
            except TimeoutError:
                if next(silences) % SILENCES_PER_CHECK == 0 and not await tailer.ask(may_watch):
                    raise ShutOut from None
                yield False
            else:
                reader.news.clear()
                yield True


async def follow(
    run_id: UUID, after: int, may_watch: Callable[[], bool]
) -> AsyncGenerator[list[Event], None]:
    """Yield the events after a sequence as they come, until the run's last. Empty for silence."""
    async with aclosing(changes(run_id, may_watch)) as signs:
        async for has_news in signs:
            if not has_news:
                yield []
            while has_news:
                events, is_over = await _read(run_id, after, may_watch)
                if events:
                    after = events[-1].sequence
                    yield events
                has_news = len(events) == BATCH
                if is_over and not has_news:
                    return


@DatabaseSyncToAsync
def _read(run_id: UUID, after: int, may_watch: Callable[[], bool]) -> tuple[list[Event], bool]:
    # In this order, no event can slip in between the last batch and the end, or past the check.
    is_over = not Run.objects.filter(pk=run_id).unfinished().exists()
    events = list(Event.objects.filter(run_id=run_id, sequence__gt=after)[:BATCH])
    if not may_watch():
        raise ShutOut
    return events, is_over
