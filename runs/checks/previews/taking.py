"""Build & Test's preview. It informs the reviewer, and never decides the verdict."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path

from pydantic import Base64Bytes, BaseModel, ValidationError, field_validator

from projects.base.connections import release_connection
from projects.settings.schema import PreviewSettings
from runs.checks.commands.approval import may_run
from runs.checks.commands.clean_copy import clean_copy
from runs.checks.commands.setup import environment_for
from runs.checks.previews import probe
from runs.checks.previews.models import Preview
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.guardrails.screening import Screen
from runs.models import Proof
from runs.workspace.sandbox import Sandbox
from runs.workspace.sandbox.allowed_hosts import base_python

MAX_REPORT_BYTES = 8 * 1024 * 1024
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Page(BaseModel):
    path: str
    status: int | None
    content_type: str = ""
    body: str = ""
    truncated: bool = False


class Sighting(BaseModel):
    """The probe's report. It shares a sandbox with the app, so nothing in it is taken on trust."""

    was_started: bool = True
    problem: str = ""
    port: int = 0
    pages: list[Page] = []
    log: str = ""
    screenshot: Base64Bytes = b""
    caption: str = ""

    @field_validator("screenshot")
    @classmethod
    def _is_png(cls, image: bytes) -> bytes:
        return image if image.startswith(PNG_SIGNATURE) else b""


def take_preview(context: StepContext) -> None:
    """Once for each changed tree, if the project has a preview."""
    run, wanted = context.run, context.settings.preview
    if "preview" not in context.journal:
        is_taken = run.proofs.filter(kind=Proof.Kind.PREVIEW, tree_hash=run.tree_hash).exists()
        if wanted is None or is_taken or not run.has_changes:
            return
        seen = _look(context, wanted)
        shown = scrub(seen.model_dump(exclude={"was_started", "port", "screenshot"}))
        with context.journal.saving("preview", _finding(seen)):
            Preview.objects.create(
                step=context.step, tree_hash=run.tree_hash, screenshot=seen.screenshot, **shown
            )
    context.prove(Proof.Kind.PREVIEW, *context.journal["preview"])


def _look(context: StepContext, wanted: PreviewSettings) -> Sighting:
    if not may_run(context, "preview", wanted.command):
        return Sighting(was_started=False, problem="The preview was not allowed to run.")
    set_up = environment_for(context, context.run.head_commit)
    if set_up.failure:
        return Sighting(problem="Setup failed.", log=Screen(context).shown(set_up.failure))
    with clean_copy(context, "preview", context.run.head_commit, set_up.environment) as copy:
        return _probe(context, wanted, copy.sandbox)


def probe_command(sandbox: Sandbox, wanted: PreviewSettings, **more: object) -> str:
    """It also lets the sandbox read the Python that runs it."""
    python, library = base_python()
    sandbox.readable += [python, library]
    source, orders = Path(probe.__file__).read_text(), json.dumps(asdict(wanted) | more)
    return shlex.join([str(python), "-I", "-S", "-c", source, orders])


def _probe(context: StepContext, wanted: PreviewSettings, sandbox: Sandbox) -> Sighting:
    network = context.settings.sandbox.network_enabled
    fetching = (len(wanted.paths) + 2) * probe.FETCH_SECONDS
    release_connection()
    result = sandbox.run(
        probe_command(sandbox, wanted),
        network=network,
        timeout=wanted.timeout_seconds + fetching + probe.BROWSER_SECONDS,
        max_output_bytes=MAX_REPORT_BYTES,
        should_stop=context.bench.should_stop,
    )
    if result.stopped:
        context.lease.raise_if_stopped()
    report, _, notes = result.output.partition("\n")
    try:
        seen = Sighting.model_validate_json(report)
    except ValidationError:
        how = "ran out of time" if result.timed_out else "ended without a report"
        if result.ceiling:
            how = f"was stopped at the ceiling on {result.ceiling}"
        return Sighting(problem=f"The preview {how}.", log=result.output[-probe.LOG_BYTES :])
    return seen.model_copy(update={"log": seen.log + notes})


def _finding(seen: Sighting) -> tuple[Proof.Result, str]:
    if seen.problem:
        return Proof.Result.FLAGGED if seen.was_started else Proof.Result.UNVERIFIED, seen.problem
    answers = ", ".join(f"`{page.path}` gave {page.status or 'no answer'}" for page in seen.pages)
    is_sound = all(page.status and page.status < 400 for page in seen.pages)
    return Proof.Result.PASSED if is_sound else Proof.Result.FLAGGED, f"The app started: {answers}."
