import shutil
import subprocess
from pathlib import Path

from django.template.defaultfilters import filesizeformat

from projects.connections import release_connection
from runs.health.findings import Finding, Level

TOO_LITTLE_BYTES = 200 * 1024**2
LITTLE_BYTES = 2 * 1024**3
PATIENCE_SECONDS = 5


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
