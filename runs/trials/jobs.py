"""Carrying out a trial as a run would: it builds an environment, and checks a copy of it."""

import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.utils import timezone

from projects.connections import release_connection
from projects.git.command import TIME_LIMIT_SECONDS
from projects.policies.reading import read_settings
from projects.refusals import Refusal
from runs.trials.models import Result, Status, Trial
from runs.workspace.bench import Bench
from runs.workspace.environments.store import Store
from runs.workspace.sandbox import Sandbox
from runs.workspace.trees import listing

OUTPUT_KEPT = 50_000
BEAT_SECONDS = 1

Listener = Callable[[Result], None]


class Heartbeat:
    """Puts off the trial's deadline while a command runs, and notices when the trial has ended."""

    def __init__(self, trial: Trial) -> None:
        self.running = Trial.objects.filter(pk=trial.pk, status=Status.RUNNING)
        self.due = 0.0
        self.ended = False

    def should_stop(self) -> bool:
        if time.monotonic() >= self.due:
            self.due = time.monotonic() + BEAT_SECONDS
            lease = timedelta(seconds=settings.AGENTWEAVER_LEASE_SECONDS + BEAT_SECONDS)
            self.ended = not self.running.update(deadline=timezone.now() + lease)
            release_connection()
        return self.ended

    def pause(self) -> None:
        """No beat comes while an environment is stored and copied, which can take minutes."""
        self.running.update(deadline=timezone.now() + timedelta(seconds=TIME_LIMIT_SECONDS))


def carry_out(trial_id: UUID, on_result: Listener = lambda result: None) -> None:
    """Only the first call for a trial runs it, so a repeated message does no harm."""
    row = Trial.objects.filter(pk=trial_id)
    trial = row.select_related("project").first()
    if trial is None:
        return
    # There is no heartbeat while git makes the worktree.
    deadline = timezone.now() + timedelta(seconds=TIME_LIMIT_SECONDS)
    claim = {"status": Status.RUNNING, "deadline": deadline, "has_worktree": True}
    if row.filter(status=Status.QUEUED).update(**claim):
        try:
            row.end(_try_commands(trial, on_result))
        except Refusal as refusal:
            row.end(Status.ERROR, refusal.message)
        except KeyboardInterrupt:
            connection.close()  # It may have been left in the middle of a query.
            row.end(Status.CANCELLED)
            raise
        finally:
            row.end(Status.ERROR, "The trial broke off. The server's log has the reason.")
            _remove_worktree(trial)
    for lost in trial.project.trials.settled().filter(status=Status.LOST, has_worktree=True):
        _remove_worktree(lost)


def _try_commands(trial: Trial, on_result: Listener) -> Status:
    heartbeat = Heartbeat(trial)
    bench = Bench(trial.project, _worktree_name(trial), heartbeat.should_stop)
    heartbeat.running.update(sandbox=bench.backend.name)

    def run_all(phase: Result.Phase, commands: Sequence[str], sandbox: Sandbox) -> Status:
        status, is_setup = Status.PASSED, phase == Result.Phase.SETUP
        for command in commands:
            result = (
                None if heartbeat.should_stop() else _run(bench, sandbox, trial, phase, command)
            )
            if result is None:
                return Status.CANCELLED
            on_result(result)
            if not result.passed and is_setup:
                return Status.SETUP_FAILED
            if not result.passed:
                status = Status.CHECKS_FAILED
        return status

    def set_up() -> str:
        sandbox = bench.sandbox_of(bench.setup_site, bench.shared_downloads)
        status = run_all(Result.Phase.SETUP, trial.setup, sandbox)
        heartbeat.pause()
        return "" if status == Status.PASSED else status

    store = Store(trial.project, trial.setup, read_settings(trial.project).copy)
    built = store.build(bench.setup_site, trial.commit, trial.commit, set_up)
    if built.environment is None:
        return Status(built.failure)
    if not trial.checks:
        return Status.NO_CHECKS
    copy = bench.clean_copy
    copy.write(trial.commit)
    built.environment.copy_to(copy.path, listing(trial.project.path, trial.commit))
    return run_all(Result.Phase.CHECK, trial.checks, bench.sandbox_of(copy))


def _run(
    bench: Bench, sandbox: Sandbox, trial: Trial, phase: Result.Phase, command: str
) -> Result | None:
    network = phase == Result.Phase.SETUP or read_settings(trial.project).sandbox.network_enabled
    outcome = bench.run(command, network=network, sandbox=sandbox)
    if outcome.stopped:
        return None
    return trial.results.create(
        phase=phase,
        command=command,
        exit_code=outcome.exit_code,
        output=outcome.output[-OUTPUT_KEPT:],
        truncated=outcome.truncated or len(outcome.output) > OUTPUT_KEPT,
        timed_out=outcome.timed_out,
        ceiling=outcome.ceiling,
        seconds=outcome.seconds,
    )


def _worktree_name(trial: Trial) -> str:
    return f"trial-{trial.pk}"


def _remove_worktree(trial: Trial) -> None:
    bench = Bench(trial.project, _worktree_name(trial))
    bench.remove_copies()
    bench.worktree.remove(delete_branch=True)
    Trial.objects.filter(pk=trial.pk).update(has_worktree=False)
