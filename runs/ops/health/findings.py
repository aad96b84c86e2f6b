import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from django.db import models
from django.template.defaultfilters import filesizeformat

from projects.base.connections import release_connection

TOO_LITTLE_BYTES = 200 * 1024**2
LITTLE_BYTES = 2 * 1024**3
PATIENCE_SECONDS = 5


class Level(models.TextChoices):
    """From best to worst. What was not tried is never reported as working."""

    OK = "ok", "OK"
    UNTESTED = "untested", "Not tried"
    WARNING = "warning", "Warning"
    PROBLEM = "problem", "Problem"


TONES = {Level.OK: "done", Level.WARNING: "attention", Level.PROBLEM: "failed"}


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Level
    summary: str
    remedy: str = ""
    """Empty if all is well, or if the summary is a refusal that names its own remedy."""

    @property
    def tone(self) -> str:
        return TONES.get(self.level, "neutral")


def worst(findings: Iterable[Finding]) -> Level:
    return max((each.level for each in findings), key=list(Level).index, default=Level.OK)


def disk_finding(place: Path, parts: dict[str, list[Path]]) -> Finding:
    """The room that is left at ``place``, and what each of the named parts takes."""
    free = shutil.disk_usage(place).free
    taken = ", ".join(f"{name} {_size_of(paths)}" for name, paths in parts.items())
    summary = f"{filesizeformat(free)} free. In use: {taken}."
    if free >= LITTLE_BYTES:
        return Finding("Disk", Level.OK, summary)
    return Finding(
        "Disk",
        Level.PROBLEM if free < TOO_LITTLE_BYTES else Level.WARNING,
        summary,
        "Make room. Ending a run frees its worktree, and projects/*/cache in the data directory "
        "can be deleted while no run is at work.",
    )


def _size_of(paths: list[Path]) -> str:
    if not (names := [str(path) for path in paths if path.exists()]):
        return "none"
    try:
        # It complains of files that vanish under it, and still gives the total.
        release_connection()
        done = subprocess.run(["du", "-skc", *names], capture_output=True, timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return f"too many files to count in {PATIENCE_SECONDS} s"
    return filesizeformat(int(done.stdout.splitlines()[-1].split()[0]) * 1024)
