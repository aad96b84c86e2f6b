"""With a real Redis, a ring replaces the quick poll. Without it, nothing is lost."""

import asyncio
import os
import runpy
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import aclosing, suppress

import pytest
import redis
from channels.db import database_sync_to_async
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction

from runs.engine.events import emit, events_added
from runs.web.live import relay, tailer
from runs.web.live.feed import follow
from tests.support.runs import work, write
from tests.support.server import wait_for

pytestmark = pytest.mark.postgresql


class Redis:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self.folder = f"redis://127.0.0.1:{self.port}", folder

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for(lambda: self.listeners() is not None)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def listeners(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return len(client.pubsub_channels(f"*{relay.GROUP}"))


def settings_with(monkeypatch, url):
    monkeypatch.setenv("AGENTWEAVER_REDIS_URL", url)
    return runpy.run_path(sys.modules["agentweaver.settings"].__file__)


@pytest.fixture
def server(transactional_db, tmp_path, settings, monkeypatch):
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Redis is not installed")
    server = Redis(tmp_path)
    server.start()
    settings.CHANNEL_LAYERS = settings_with(monkeypatch, server.url)["CHANNEL_LAYERS"]
    apps.get_app_config("runs").ready()
    yield server
    events_added.disconnect(relay.notify_after_commit)
    relay._outbox.cache_clear()
    server.stop()


def aside(function, *arguments):
    return database_sync_to_async(function, thread_sensitive=False)(*arguments)


@transaction.atomic
def emit_and_linger(run, event_type):
    """A ring that did not wait for the commit would wake the viewer too early, and only once."""
    emit(run, event_type)
    time.sleep(3 * relay.PAUSE_SECONDS)


def test_a_ring_wakes_a_viewer_and_does_so_again_after_a_restart(server, start, monkeypatch):
    monkeypatch.setattr(tailer, "SWEEP_SECONDS", 3600)
    emit(run := start(), "begun")

    async def watch():
        async with asyncio.timeout(60), aclosing(follow(run.pk, 0, lambda: True)) as batches:
            await anext(batches)
            await aside(wait_for, server.listeners)
            for word in ("first", "second"):
                await aside(emit_and_linger, run, word)
                assert [event.type for event in await anext(batches)] == [word]

            server.stop()
            await aside(server.start)
            await aside(wait_for, server.listeners)
            hearing = asyncio.ensure_future(anext(batches))
            while not hearing.done():  # The first ring may go down the old connection.
                await aside(emit, run, "third")
                await asyncio.wait([hearing], timeout=0.2)
            assert hearing.result()[0].type == "third"

    asyncio.run(watch())
    wait_for(lambda: server.listeners() == 0)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "frozen"])
def test_without_an_answer_from_redis_a_run_goes_on_and_is_seen_whole(server, start, model, fate):
    server.process.send_signal(fate)
    model.script(write("hello.txt", "Hello\n"))
    emit(run := start(), "begun")

    async def watch():
        async with asyncio.timeout(60), aclosing(follow(run.pk, 0, lambda: True)) as batches:
            events = await anext(batches)
            await aside(work, run)
            while events[-1].sequence < run.last_sequence:
                events += await anext(batches)
            return [event.sequence for event in events]

    assert asyncio.run(watch()) == list(range(1, run.last_sequence + 1))
    assert run.status == "awaiting_review"


def test_an_unusable_setting_is_explained(monkeypatch):
    with pytest.raises(ImproperlyConfigured, match="must start with redis://"):
        settings_with(monkeypatch, "127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "channels_redis", None)
    with pytest.raises(ImproperlyConfigured, match="needs the redis extra"):
        settings_with(monkeypatch, "redis://127.0.0.1:1")
