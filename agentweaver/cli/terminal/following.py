"""Staying with a run until it ends or is left waiting."""

import time
from contextlib import suppress
from threading import Thread

from agentweaver.cli.terminal.answering import needs_a_person, put_to_person
from agentweaver.cli.terminal.attendance import attending
from agentweaver.cli.terminal.ending import show_ending
from agentweaver.cli.terminal.screen import NoAnswer, Terminal
from agentweaver.cli.terminal.timeline import Timeline
from projects.accounts.models import User
from projects.refusals import Refusal
from runs.actions import cancel_run
from runs.engine.driver import POLL_SECONDS
from runs.engine.jobs import put_away_run
from runs.models import PendingRequest, Run
from runs.workspace.bench import Bench


def follow(terminal: Terminal, user: User, run: Run) -> int:
    """Drive the run, show it, and put its questions to the person. Returns the exit status."""
    timeline = Timeline(terminal, run)
    with attending(run) as heartbeat:
        try:
            _introduce(terminal, run)
            with suppress(NoAnswer):
                while request := _watch(terminal, run, timeline, heartbeat):
                    put_to_person(terminal, user, run, request)
        except KeyboardInterrupt:
            terminal.warn("Cancelling. Press Ctrl-C again to leave without waiting.")
            cancel_run(user, run)
            with suppress(KeyboardInterrupt):
                _watch(terminal, run, timeline, heartbeat)
    run.refresh_from_db()
    if run.ended_at and run.cancel_requested_at:
        put_away_run(run.pk)  # A cancellation leaves this to a worker, and there may be none.
    return show_ending(terminal, run)


def _introduce(terminal: Terminal, run: Run) -> None:
    if run.project.is_demo:
        terminal.warn(
            "This is a demo with a scripted model. "
            "The worktree, the tests, your review and the merge are real."
        )
    terminal.say((run.title, "bold"))
    for label, value in {
        "run": run.pk,
        "workflow": run.workflow_name,
        "repository": f"{run.project.path}, {run.target_branch} at {run.base_commit[:8]}",
        "sandbox": Bench(run.project, str(run.pk)).backend.name,
    }.items():
        terminal.say((f"  {label:<12}", "dim"), str(value))


def _watch(
    terminal: Terminal, run: Run, timeline: Timeline, heartbeat: Thread
) -> PendingRequest | None:
    """Show progress until the run ends, or until it needs a person."""
    with terminal.console.status(timeline.activity()) as status:
        while heartbeat.is_alive():
            run.refresh_from_db()
            request = run.pending_request()
            timeline.catch_up()
            if run.ended_at:
                return None
            if request and needs_a_person(terminal, request):
                return request
            status.update(timeline.activity())
            time.sleep(POLL_SECONDS)
    message = f"The run lost its driver. Continue it with: agentweaver run --resume {run.pk}"
    raise Refusal("driver_failed", message)
