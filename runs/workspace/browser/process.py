"""Starting the browser, and giving it orders. The reaper ends it if the server dies."""

import json
import os
import select
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from pydantic import Base64Bytes, BaseModel, ValidationError

from projects.base.storable import storable_json
from projects.refusals import Refusal
from runs.workspace.browser.proxy import WebProxy
from runs.workspace.files import delete
from runs.workspace.sandbox import Backend, Peer
from runs.workspace.sandbox.allowed_hosts import base_python, served_inside, served_outside
from runs.workspace.sandbox.policy import SYSTEM_ROOTS, SYSTEM_SECRETS, Access, Policy
from runs.workspace.sandbox.process import CHUNK_BYTES, POLL_SECONDS, attend
from runs.workspace.workspace import closed_paths

DRIVER = Path(__file__).with_name("driver.py")
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
ORDER_SECONDS = 90
MAX_ANSWER_BYTES = 16 * 1024 * 1024


class BrowserFailed(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__("browser_failed", message)


class View(BaseModel):
    """What the browser shows. It has run a stranger's code, so all of it is a stranger's text."""

    problem: str = ""
    url: str = ""
    title: str = ""
    status: int = 0
    outline: str = ""
    image: Base64Bytes = b""
    notes: list[str] = []


class Chromium:
    def __init__(self, peer: Peer, should_stop: Callable[[], bool]) -> None:
        self._peer, self._should_stop = peer, should_stop

    def ask(self, order: Mapping[str, object]) -> View:
        """After ``BrowserFailed`` it is of no further use."""
        with suppress(BrokenPipeError):
            self._peer.stdin.write(json.dumps(order, ensure_ascii=False).encode() + b"\n")
        answer, deadline = bytearray(), time.monotonic() + ORDER_SECONDS
        while not answer.endswith(b"\n") and len(answer) < MAX_ANSWER_BYTES:
            if self._should_stop() or time.monotonic() > deadline:
                raise BrowserFailed(f"It gave no answer within {ORDER_SECONDS} seconds.")
            if select.select([self._peer.stdout], [], [], POLL_SECONDS)[0]:
                if not (chunk := os.read(self._peer.stdout.fileno(), CHUNK_BYTES)):
                    raise BrowserFailed(self._peer.complaint() or "It ended without a word.")
                answer += chunk
        try:
            return View.model_validate_json(storable_json(answer))
        except ValidationError:
            raise BrowserFailed("Its answer could not be read.") from None


def installation() -> tuple[Path, Path]:
    """The folder of packages that holds Playwright, and Chromium."""
    playwright = find_spec("playwright")
    if not (playwright and playwright.origin):
        raise BrowserFailed(
            "The server lacks Playwright. A site admin can install agentweaver-django[browser]."
        )
    if not (program := next(filter(None, map(shutil.which, PROGRAMS)), None)):
        raise BrowserFailed(
            "The server lacks Chromium. A site admin can put chromium or google-chrome on its PATH."
        )
    return Path(playwright.origin).parents[1], Path(program).resolve()


@contextmanager
def launch(
    backend: Backend, proxy: WebProxy, should_stop: Callable[[], bool]
) -> Iterator[Chromium]:
    """It sees none of the project's files. No process of it is left when the block ends."""
    packages, program = installation()
    python, library = base_python()
    with ExitStack() as stack:
        scratch = Path(tempfile.mkdtemp(prefix="agentweaver-")).resolve()
        stack.callback(delete, scratch)
        # Where a sandbox has no loopback of its own, the proxy is reached over the machine's.
        policy = Policy(scratch, network=not backend.has_own_system)
        policy.temporary.mkdir()
        policy.set(Access.HIDDEN, [*closed_paths(), *SYSTEM_SECRETS])
        policy.set(Access.READ, [*SYSTEM_ROOTS, python, library, packages, program.parent, DRIVER])
        policy.set(Access.WRITE, [policy.temporary])
        temporary = "/tmp" if backend.has_own_system else str(policy.temporary)
        variables = {"PATH": os.defpath, "LANG": "C.UTF-8", "PYTHONPATH": str(packages)}
        variables |= {"HOME": temporary, "TMPDIR": temporary}
        line = [str(python), "-P", "-S", str(DRIVER), str(program)]
        if backend.has_own_system:
            address = {"BROWSER_PROXY": "http://127.0.0.1:{port}"}
            line = stack.enter_context(served_inside(proxy, line, policy, address))
        else:
            variables["BROWSER_PROXY"] = stack.enter_context(served_outside(proxy))
        confined = backend.wrap(policy, line)
        peer = attend(confined, directory=policy.temporary, policy=policy, environment=variables)
        yield Chromium(stack.enter_context(peer), should_stop)
