"""What the stand-ins for models, GitHub and other services have in common."""

import socket
import threading
from http.server import ThreadingHTTPServer


class LoopbackServer(ThreadingHTTPServer):
    """Serves on a free port, on a thread of its own, from ``start`` to ``stop``.

    ``serve_forever`` looks for the order to stop at intervals, and every test would wait one out.
    """

    request_queue_size = 512

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._is_stopped = False
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        self._thread.start()

    def stop(self):
        if not self._is_stopped:
            self._is_stopped = True
            with socket.create_connection(self.server_address):  # Wakes the thread.
                self._thread.join()
            self.server_close()

    def verify_request(self, request, client_address):
        return not self._is_stopped

    def _serve(self):
        while not self._is_stopped:
            self.handle_request()
