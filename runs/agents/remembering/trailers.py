"""Adding to a commit message. Git reads trailers from the last paragraph alone."""

import re
from collections.abc import Sequence

from runs.models import Run

RUN_TRAILER = "Agentweaver-Run"

_TRAILER = re.compile(r"[A-Za-z0-9-]+[ \t]*:(?!//)")
_GITS_OWN = ("Signed-off-by: ", "(cherry picked from commit ")
_OURS = re.compile(rf"^{RUN_TRAILER}[ \t]*:.*\n?", re.IGNORECASE | re.MULTILINE)


def with_run_trailer(message: str, run: Run) -> str:
    prose, trailers = _split(message)
    return f"{prose}\n\n" + f"{trailers}\n{RUN_TRAILER}: {run.pk}\n".lstrip("\n")


def without_run_trailers(message: str) -> str:
    """Undo finds a run's commits by that trailer, so no other commit may bear it."""
    return _OURS.sub("", re.sub(r"\r\n?", "\n", message)).strip()


def with_paragraphs(message: str, paragraphs: Sequence[str]) -> str:
    prose, trailers = _split(message)
    return "\n\n".join(filter(None, [prose, *paragraphs, trailers]))


def _split(message: str) -> tuple[str, str]:
    """By git's rule: all the lines are trailers, or a quarter are and git wrote one of them."""
    prose, _, last = message.rpartition("\n\n")
    lines = [line for line in last.splitlines() if line[:1].strip()]
    count = sum(bool(_TRAILER.match(line)) or line.startswith(_GITS_OWN) for line in lines)
    share = 4 if any(line.startswith(_GITS_OWN) for line in lines) else 1
    return (prose, last) if prose and count and count * share >= len(lines) else (message, "")
