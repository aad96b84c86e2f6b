import shutil
from dataclasses import dataclass
from pathlib import Path

from projects.repository.git import Repository

MAX_MANIFEST_BYTES = 2**20


@dataclass(frozen=True)
class Proposal:
    setup: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()

    def __add__(self, other: "Proposal") -> "Proposal":
        return Proposal(
            self.setup + other.setup, self.checks + other.checks, self.evidence + other.evidence
        )


def note(evidence: str) -> Proposal:
    return Proposal(evidence=(evidence,))


def needs(program: str) -> Proposal:
    if shutil.which(program):
        return Proposal()
    return note(f"{program} is not on the server's PATH. Install it, or change the commands.")


class Sources:
    """The files that git tracks. A worktree has no others, so an ignored lock file is no use."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.names = frozenset(Repository(root).git.records("ls-files", "-z"))

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def first(self, *names: str) -> str | None:
        return next((name for name in names if name in self), None)

    def text(self, name: str) -> str:
        """Empty for a file that is untracked, missing, or a link out of the repository."""
        path = self.root / name
        if name not in self or not path.is_file() or not path.resolve().is_relative_to(self.root):
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_MANIFEST_BYTES)
