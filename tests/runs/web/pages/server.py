"""The ASGI application under uvicorn, on a thread: Django's own live server has no WebSockets."""

import socket
import threading
import time

import uvicorn
from django.db import connection

from tests.support.runs import work


class AsgiServer:
    def __init__(self, application="agentweaver.asgi:application", lifespan="off"):
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self._server = uvicorn.Server(
            uvicorn.Config(
                application, lifespan=lifespan, log_config=None, timeout_graceful_shutdown=5
            )
        )
        self._thread = threading.Thread(target=self._server.run, args=[[self._socket]])

    def __enter__(self):
        self._thread.start()
        while self._thread.is_alive() and not self._server.started:
            time.sleep(0.01)
        return self

    def __exit__(self, *exception):
        self._server.should_exit = True
        self._thread.join()


def start_working(run):
    """Drive the run on another thread, since Playwright's event loop has this one."""

    def drive():
        work(run)
        connection.close()

    worker = threading.Thread(target=drive)
    worker.start()
    return worker


def work_aside(run):
    start_working(run).join()
    return run
