"""The checks of the installation as a whole."""

import sys
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import connection

from projects.jobs import tasks
from projects.llm.providers.selection import choose_model
from projects.people.access import require_site_admin
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.git import Git, require_git
from runs.engine import clock
from runs.ops.health import heartbeat
from runs.ops.health.findings import Finding, Level, disk_finding
from runs.worker import jobs
from runs.workspace.sandbox import detect

OVERDUE = timedelta(minutes=2)


def examine_site(user: User, *, call_model: bool = False) -> list[Finding]:
    require_site_admin(user)
    return [
        model_finding("Model", "", call=call_model),
        sandbox_finding(),
        git_finding(),
        Finding("Database", Level.OK, f"{connection.display_name} {_database_version()} answers."),
        _workers(),
        _disk(),
    ]


def model_finding(subject: str, name: str, *, call: bool) -> Finding:
    """Of the named model, or else the site's default. ``call`` makes one small, real call."""
    try:
        spec = choose_model(name)
    except Refusal as refusal:
        return Finding(subject, Level.PROBLEM, refusal.message)
    if not call:
        summary = f"{spec.name} is set up, and was not called."
        return Finding(
            subject, Level.UNTESTED, summary, "`agentweaver doctor` makes one small call."
        )

    from projects.llm.providers.probe import (
        Verdict,
        probe,  # Spares start-up pydantic-ai's import.
    )

    found = probe(name)
    if found.verdict == Verdict.WORKS:
        return Finding(subject, Level.OK, found.message)
    remedy = "Check its name, address and key on the Models page, or in the environment."
    is_unreachable = found.verdict == Verdict.FAILED
    return Finding(subject, Level.PROBLEM, found.message, remedy if is_unreachable else "")


def sandbox_finding() -> Finding:
    backend = detect()
    if backend.confines:
        return Finding("Sandbox", Level.OK, f"Commands run under {backend.name}. {backend.gaps}")
    remedy = (
        "Start Agentweaver outside any other sandbox, so that sandbox-exec works."
        if sys.platform == "darwin"
        else "Install bubblewrap and allow it user namespaces, or use a kernel with Landlock. "
        "Then restart Agentweaver."
    )
    return Finding("Sandbox", Level.WARNING, f"{backend.gaps} Each one needs approval.", remedy)


def git_finding() -> Finding:
    try:
        require_git()
    except Refusal as refusal:
        return Finding("Git", Level.PROBLEM, refusal.message, "Install it, and put it on PATH.")
    return Finding("Git", Level.OK, f"Found {Git(Path('/')).text('version')}.")


def _database_version() -> str:
    return ".".join(map(str, connection.get_database_version()))


def _workers() -> Finding:
    clusters = (jobs.CLUSTER, tasks.CLUSTER)
    silent = [name for name in clusters if not heartbeat.is_beating(name)]
    overdue = jobs.unattended_runs().filter(claimable_at__lt=clock.now() - OVERDUE).count()
    waiting = f" Runs that have waited over two minutes for one: {overdue}." if overdue else ""
    if len(silent) == len(clusters):
        return Finding(
            "Workers",
            Level.PROBLEM if overdue else Level.WARNING,
            f"No worker is running.{waiting}",
            "Start `agentweaver serve` or `agentweaver worker`. Only `agentweaver run` needs none.",
        )
    if silent:
        summary = f"The {silent[0]} cluster is not taking work.{waiting}"
        return Finding("Workers", Level.PROBLEM, summary, "The server's log says why it stops.")
    if overdue:
        remedy = (
            f"A worker drives {settings.AGENTWEAVER_MAX_RUNS} runs at once. Raise "
            "AGENTWEAVER_MAX_RUNS if that many are at work, and otherwise read the server's log."
        )
        return Finding("Workers", Level.WARNING, f"The workers are running.{waiting}", remedy)
    return Finding("Workers", Level.OK, "The workers for runs and for short jobs take work.")


def _disk() -> Finding:
    home: Path = settings.AGENTWEAVER_HOME
    parts = {
        "worktrees": "projects/*/worktrees",
        "environments": "projects/*/environments",
        "package caches": "projects/*/cache",
        "repositories": "repositories",
    }
    if connection.vendor == "sqlite":
        parts |= {"database": "db.sqlite3*", "copies from before upgrades": "backups"}
    return disk_finding(home, {name: list(home.glob(glob)) for name, glob in parts.items()})
