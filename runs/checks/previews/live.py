"""The project's app, running from an agent's work as it stands, for the browser to look at."""

import select
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from pydantic import ValidationError

from projects.base.connections import release_connection
from projects.refusals import Refusal
from projects.settings.schema import PreviewSettings
from runs.checks.commands.clean_copy import clean_copy
from runs.checks.commands.setup import environment_for
from runs.checks.commands.step_sandbox import session_of
from runs.checks.previews import probe
from runs.checks.previews.taking import Sighting, probe_command
from runs.engine.context import StepContext
from runs.workspace.browser.proxy import App
from runs.workspace.sandbox.process import POLL_SECONDS, Background


class PreviewFailed(Refusal):
    def __init__(self, message: str, log: str = "") -> None:
        super().__init__("preview_failed", message)
        self.log = log


class LivePreview:
    """It runs in a copy, so what the app builds or stores is no part of the change."""

    def __init__(self) -> None:
        self.app: App | None = None
        self._resources = ExitStack()
        self._process: Background | None = None
        self._started_from: object = None

    def refresh(self, context: StepContext, wanted: PreviewSettings, commit: str) -> App:
        """Start it, unless it is running on these files and under the present settings."""
        origin = (context.bench.repository.tree_of(commit), wanted, context.settings.sandbox)
        is_running = self._process and self._process.is_running
        if not (self.app and is_running and origin == self._started_from):
            self.stop()
            try:
                self.app, self._started_from = self._start(context, wanted, commit), origin
            except PreviewFailed:
                self.stop()
                raise
        return self.app

    def output(self) -> str:
        """The end of what the app has printed since this was last asked."""
        printed = self._process.read() if self._process else ""
        return (printed if isinstance(printed, str) else printed.output)[-probe.LOG_BYTES :]

    def stop(self) -> None:
        self.app = self._process = None
        self._resources.close()

    def _start(self, context: StepContext, wanted: PreviewSettings, commit: str) -> App:
        keep, policy = self._resources.enter_context, context.settings.sandbox
        set_up = environment_for(context, commit)
        if set_up.failure:
            raise PreviewFailed("Setup failed, so the app was not started.", set_up.failure)
        place = context.bench.preview_copy
        sandbox = keep(clean_copy(context, "browser", commit, set_up.environment, place)).sandbox
        # Out of the app's reach, or it could put a link to another socket in this one's place.
        path = session_of(context).folder / "app.socket"
        path.unlink(missing_ok=True)
        with socket.create_server(str(path), family=socket.AF_UNIX, backlog=1024) as listener:
            running = sandbox.run_in_background(
                probe_command(sandbox, wanted, listener=listener.fileno()),
                network=policy.network_enabled,
                max_output_bytes=policy.max_output_bytes,
                descriptors=(listener.fileno(),),
            )
            self._process = keep(running)
        release_connection()
        seen = _report(context, path, wanted.timeout_seconds + 2 * probe.FETCH_SECONDS)
        if seen.problem:
            self._process.stop()
            raise PreviewFailed("The app did not start.", f"{seen.problem}\n{self.output()}")
        return App(seen.port, path)


def _report(context: StepContext, path: Path, seconds: int) -> Sighting:
    """The probe gives it to the first that connects."""
    deadline = time.monotonic() + seconds
    with socket.socket(socket.AF_UNIX) as line, suppress(OSError, ValidationError):
        line.connect(str(path))
        while time.monotonic() < deadline:
            if context.bench.should_stop():
                context.lease.raise_if_stopped()
            if select.select([line], [], [], POLL_SECONDS)[0]:
                return Sighting.model_validate_json(line.recv(probe.LOG_BYTES))
    return Sighting(problem="The preview gave no report.")
