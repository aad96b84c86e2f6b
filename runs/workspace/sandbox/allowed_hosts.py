"""Giving a command that has a loopback of its own, and no other network, a proxy on it."""

import asyncio
import json
import socket
import sys
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Thread

from projects.settings.hosts import Host
from runs.workspace.sandbox.policy import Access, Policy
from runs.workspace.sandbox.proxy import Proxy

LISTENER = Path(__file__).with_name("listener.py")
NOT_ENFORCEABLE = (
    "The network is off: only the bubblewrap sandbox can keep commands to the allowed hosts. "
    "A site admin can install it, or a project owner can turn on sandbox.network_enabled."
)
LOOPBACK = ("localhost", "127.0.0.1")
# The last four win over a proxy that the account's own settings name.
PROXY_VARIABLES = (
    "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY",
    "npm_config_proxy", "npm_config_https_proxy", "PIP_PROXY", "CARGO_HTTP_PROXY",
)  # fmt: skip
JVM_OPTIONS = (
    "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={port} -Dhttps.proxyHost=127.0.0.1 "
    "-Dhttps.proxyPort={port} -Daether.connector.http.useSystemProperties=true"
)


@contextmanager
def proxied(command: list[str], policy: Policy) -> Iterator[tuple[list[str], list[str]]]:
    """The command line to confine by `policy`, and the proxy's notes, which grow as it runs."""
    if not policy.hosts:
        yield command, []
        return
    proxy = Proxy(policy.hosts)
    with served_inside(proxy, command, policy, _variables(policy.hosts)) as line:
        yield line, proxy.notes


def base_python() -> tuple[Path, Path]:
    """The server's own Python without its virtualenv, and its library: a project may have none."""
    installation = Path(sys.base_prefix)
    python = installation / "bin" / f"python{sys.version_info.major}.{sys.version_info.minor}"
    return python, installation / "lib"


@contextmanager
def served_inside(
    proxy: Proxy, command: list[str], policy: Policy, variables: Mapping[str, str]
) -> Iterator[list[str]]:
    """The command line to confine. It gets the `variables`, with the proxy's `{port}` filled in."""
    (python, library), handover = base_python(), policy.scratch / "proxy.socket"
    with socket.create_server(str(handover), family=socket.AF_UNIX) as server:
        policy.set(Access.READ, [python, library, LISTENER, handover])
        orders = [python, "-I", "-S", LISTENER, handover, json.dumps(variables)]
        with _serving(partial(_take_over, proxy, server)):
            yield [*map(str, orders), *command]


@contextmanager
def served_outside(proxy: Proxy) -> Iterator[str]:
    """Its address on the machine's loopback, for a program that has none of its own."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=1024) as listener,
        _serving(partial(proxy.serve, listener)),
    ):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def _variables(hosts: Sequence[Host]) -> dict[str, str]:
    # A name for loopback means the command's own, unless the project allows the server's.
    own = [name for name in LOOPBACK if all(host.name != name for host in hosts)]
    return {
        **dict.fromkeys(PROXY_VARIABLES, "http://127.0.0.1:{port}"),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join([*own, "::1"])),
        "NODE_USE_ENV_PROXY": "1",
        "JAVA_TOOL_OPTIONS": f"{JVM_OPTIONS} -Dhttp.nonProxyHosts={'|'.join(own)}",
    }


@contextmanager
def _serving(work: Callable[[], Coroutine[None, None, None]]) -> Iterator[None]:
    started: Future[asyncio.Task[None]] = Future()

    async def serve() -> None:
        started.set_result(task := asyncio.create_task(work()))
        with suppress(asyncio.CancelledError):
            await task

    thread = Thread(target=asyncio.run, args=[serve()], name="proxy", daemon=True)
    thread.start()
    try:
        yield
    finally:
        with suppress(RuntimeError):  # It has ended already.
            started.result().get_loop().call_soon_threadsafe(started.result().cancel)
        thread.join()


async def _take_over(proxy: Proxy, server: socket.socket) -> None:
    """The first to connect is the listener, since the command starts only after it has."""
    server.setblocking(False)
    sender, _ = await asyncio.get_running_loop().sock_accept(server)
    with server, sender:
        sender.setblocking(True)
        descriptors = socket.recv_fds(sender, 1, 1)[1]
    for descriptor in descriptors:
        with socket.socket(fileno=descriptor) as listener:
            listener.set_inheritable(False)
            await proxy.serve(listener)
