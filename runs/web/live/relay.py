"""With Redis, whoever adds events tells the web processes which runs have moved.

It is only a hint. The events are read from the database, and a lost message costs a second.
"""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from queue import SimpleQueue
from typing import Any
from uuid import UUID

from channels.layers import channel_layers
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)
# In an outage it would log a traceback each second while it reconnects. We say it once.
logging.getLogger("channels_redis.pubsub").setLevel(logging.CRITICAL)

LAYER = "relay"
GROUP = "runs"
# The runs that move within this time share one message.
PAUSE_SECONDS = 0.05
PATIENCE_SECONDS = 2
RETRY_SECONDS = 1


def is_configured() -> bool:
    return LAYER in settings.CHANNEL_LAYERS


def notify_after_commit(run_id: UUID, **kwargs: object) -> None:
    """Receives ``events_added``. Only a thread of its own ever waits for Redis."""
    transaction.on_commit(partial(_outbox(os.getpid()).put, run_id))


async def listen(hear: Callable[[set[UUID]], None]) -> None:
    """Until cancelled. Once subscribed, the layer connects again by itself."""
    outage = _Outage()
    while True:
        layer = _layer()
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                channel = await layer.new_channel()
                await layer.group_add(GROUP, channel)
            outage.end()
            while True:
                hear(set(map(UUID, (await layer.receive(channel))["runs"])))
        except Exception as error:
            outage.note(error)
        finally:
            await layer.flush()
        await asyncio.sleep(RETRY_SECONDS)


@cache
def _outbox(pid: int) -> SimpleQueue[UUID]:
    """One for each process, since a thread does not survive a fork."""
    moved: SimpleQueue[UUID] = SimpleQueue()
    threading.Thread(target=_ring, args=[moved], name="relay", daemon=True).start()
    return moved


def _ring(moved: SimpleQueue[UUID]) -> None:
    layer, outage = _layer(), _Outage()
    with asyncio.Runner() as runner:
        while True:
            run_ids = {moved.get(), *(moved.get() for _ in range(moved.qsize()))}
            sending = layer.group_send(GROUP, {"runs": [run_id.hex for run_id in run_ids]})
            try:
                runner.run(asyncio.wait_for(sending, PATIENCE_SECONDS))
                outage.end()
            except Exception as error:
                outage.note(error)
            time.sleep(RETRY_SECONDS if outage.is_on else PAUSE_SECONDS)


def _layer() -> Any:
    return channel_layers.make_backend(LAYER)


class _Outage:
    is_on = False

    def note(self, error: Exception) -> None:
        if not self.is_on:
            logger.warning("Redis is not answering, so live pages may lag by a second: %r", error)
        self.is_on = True

    def end(self) -> None:
        self.is_on = False
