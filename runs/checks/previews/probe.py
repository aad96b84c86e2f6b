"""Start an app, look at it, and print what was seen as one line of JSON.

It runs inside the sandbox as `python -I -S -c SOURCE ORDERS`, so it uses the standard library
alone. It leaves the app running: the sandbox ends every process of a command with the command.
If the orders name a listening socket, it stays as the way to the app for an agent's browser.
"""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from threading import Thread
from typing import IO, Any

HOST = "127.0.0.1"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
FETCH_SECONDS = 15
BROWSER_SECONDS = 60
BODY_BYTES = 20_000
LOG_BYTES = 8_000
SCREENSHOT_BYTES = 4 * 1024 * 1024


def main(orders: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryFile("a+b") as log:
        seen = start(orders, log)
        seen = seen if "problem" in seen else look(seen["port"], orders)
        log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_BYTES))
        return {**seen, "log": log.read(LOG_BYTES).decode(errors="replace")}


def start(orders: dict[str, Any], log: IO[bytes]) -> dict[str, Any]:
    """The port of the healthy app, or a problem."""
    try:
        port = free_port(orders["port"] or 0)
    except PermissionError:
        why = "This sandbox lets no app listen while sandbox.network_enabled is off."
        return {"problem": why, "was_started": False}
    except OSError:  # Whatever answers there would not be this change.
        return {"problem": f"Port {orders['port']} is already in use.", "was_started": False}
    app = subprocess.Popen(
        [shutil.which("bash") or "/bin/sh", "-c", "--", orders["command"]],
        env={**os.environ, "HOST": HOST, "PORT": str(port), "PYTHONUNBUFFERED": "1"},
        stdout=log,
        stderr=log,
    )
    problem = await_health(app, port, orders["path"], orders["timeout_seconds"])
    return {"problem": problem} if problem else {"port": port}


def relay(orders: dict[str, Any]) -> None:
    """Report to the listener's first connection, and join each later one to the app."""
    with socket.socket(fileno=orders["listener"]) as listener:
        with listener.accept()[0] as first:
            seen = start(orders, sys.stdout.buffer)
            first.sendall(json.dumps(seen).encode())
        while "port" in seen:
            Thread(target=join, args=[listener.accept()[0], seen["port"]], daemon=True).start()


def join(near: socket.socket, port: int) -> None:
    try:
        far = socket.create_connection((HOST, port))
    except OSError:  # The app has ended, and so does this, so that the server starts it again.
        os._exit(1)
    with near, far:
        Thread(target=copy, args=[near, far], daemon=True).start()
        copy(far, near)


def copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(65_536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def free_port(wanted: int) -> int:
    with socket.create_server((HOST, wanted)) as server:
        return int(server.getsockname()[1])


def await_health(app: "subprocess.Popen[bytes]", port: int, path: str, seconds: int) -> str:
    """Empty once the app answers. A command that exits with 0 may have left it running."""
    deadline = time.monotonic() + seconds
    while not 200 <= (status := fetch(port, path)["status"] or 0) < 400:
        if code := app.poll():
            return f"The app exited with {code} before it was healthy."
        if time.monotonic() > deadline:
            how = f"answered {status}" if status else f"gave no answer on port {port}"
            return f"The app was not healthy after {seconds} s: `{path}` {how}."
        time.sleep(0.2)
    return ""


def look(port: int, orders: dict[str, Any]) -> dict[str, Any]:
    pages = [fetch(port, path) for path in orders["paths"] or [orders["path"]]]
    if not orders["screenshot"]:
        return {"pages": pages}
    path = next(iter(orders["paths"]), "/")
    return {"pages": pages, **photograph(port, path)}


def fetch(port: int, path: str) -> dict[str, Any]:
    """No redirect is followed, and no proxy is asked."""
    try:
        with closing(HTTPConnection(HOST, port, timeout=FETCH_SECONDS)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            body = response.read(BODY_BYTES + 1)
    except (OSError, HTTPException) as error:
        return {"path": path, "status": None, "body": str(error)[:200]}
    return {
        "path": path,
        "status": response.status,
        "content_type": response.getheader("Content-Type", "")[:200],
        "body": body[:BODY_BYTES].decode(errors="replace"),
        "truncated": len(body) > BODY_BYTES,
    }


def photograph(port: int, path: str) -> dict[str, str]:
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    if browser is None:
        return {"caption": "Chromium is not installed, so there is no screenshot."}
    image = Path(tempfile.mkdtemp(), "page.png")
    options = [
        *("--headless", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars"),
        "--no-sandbox",  # Its own sandbox cannot start inside ours.
        *("--no-proxy-server", "--disable-background-networking"),
        *("--window-size=1280,800", "--virtual-time-budget=3000", "--timeout=20000"),
        f"--user-data-dir={image.parent / 'profile'}",
        f"--screenshot={image}",
    ]
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [browser, *options, f"http://{HOST}:{port}{path}"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=BROWSER_SECONDS,
            check=False,
        )
    if not image.is_file() or image.stat().st_size > SCREENSHOT_BYTES:
        return {"caption": "Chromium gave no usable screenshot."}
    return {"screenshot": base64.b64encode(image.read_bytes()).decode(), "caption": path}


if __name__ == "__main__":
    if "listener" in (given := json.loads(sys.argv[1])):
        relay(given)
    else:
        sys.stdout.write(json.dumps(main(given)))
