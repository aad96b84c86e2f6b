"""The steps of `agentweaver open`. This process pauses the run itself if no server does."""

import os
import shlex
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from agentweaver.cli.terminal.following import attending
from agentweaver.cli.terminal.screen import NoAnswer, Terminal
from projects.people.accounts.models import User
from projects.refusals import Refusal
from runs import actions
from runs.actions.taking_over import worktree_path
from runs.models import Run
from runs.worker.driver import POLL_SECONDS


def find(user: User, run_id: UUID) -> Run:
    if run := Run.objects.accessible_to(user).filter(pk=run_id).first():
        return run
    raise Refusal("run_not_found", f"There is no run {run_id}. Is AGENTWEAVER_HOME the same?")


def take(user: User, run: Run) -> Path:
    """Returns its worktree, once no agent works there."""
    if not run.taken_over_at:
        actions.take_over(user, run)
    run.refresh_from_db()
    with attending(run):
        while run.taken_over_at and (run.lease_owner or run.claimable_at):
            time.sleep(POLL_SECONDS)
            run.refresh_from_db()
    if run.taken_over_at and (path := worktree_path(run)):
        return path
    raise Refusal("worktree_missing", "The run has no worktree to open. Its timeline says why.")


def work_by_hand(terminal: Terminal, user: User, run: Run) -> None:
    with terminal.console.status("Waiting for the present model call or command to finish"):
        path = take(user, run)
    terminal.say((run.title, "bold"))
    terminal.say(f"The agents are paused, and the worktree is yours: {path}")
    if editor := os.environ.get("VISUAL") or os.environ.get("EDITOR"):
        try:
            subprocess.run([*shlex.split(editor), "."], cwd=path, check=False)
        except (OSError, ValueError) as error:
            terminal.warn(f"The editor {editor} did not start: {error}")
    with suppress(NoAnswer, KeyboardInterrupt):
        if terminal.choose("hand back", "later") == "hand back":
            give_back(terminal, user, run, terminal.ask("A note for the agents, or an empty line:"))
            return
    terminal.say(f"When you are done:  agentweaver hand-back {run.pk}")


def give_back(terminal: Terminal, user: User, run: Run, note: str) -> None:
    actions.hand_back(user, run, note)
    terminal.say(f"Handed back. With no server, continue it:  agentweaver run --resume {run.pk}")
