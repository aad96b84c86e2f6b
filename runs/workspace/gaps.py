"""What a run does without, compared with the user's own work on the same commit."""

import os
from functools import lru_cache
from pathlib import Path

from projects.git import Repository

COMMIT_HOOKS = ("pre-commit", "commit-msg")


def worktree_gaps(repository: Repository, commit: str) -> list[str]:
    gaps = []
    if _mentions(repository.path, commit, r"^[[:space:]]*\[submodule", ".gitmodules"):
        gaps.append("Submodules stay empty in a run, so checks that need them will fail.")
    attributes = ".gitattributes", "*/.gitattributes"
    if _mentions(repository.path, commit, "^[^#].*[ \t]filter=", *attributes):
        gaps.append(
            "Git LFS and other git filters do not run in a run's worktree. Agents and checks see "
            "such files as git stores them, and new ones are committed unfiltered."
        )
    return gaps


def commit_gaps(repository: Repository) -> list[str]:
    gaps, configured = [], repository.configured("core.hookspath")
    if hooks := _commit_hooks(repository, is_moved=len(configured["core.hookspath"]) > 1):
        gaps.append(
            f"Git hooks ({', '.join(hooks)}) do not run on a run's commits. "
            "Put what they check in the project's checks."
        )
    return gaps


def _commit_hooks(repository: Repository, *, is_moved: bool) -> list[str]:
    """Our own git turns hooks off on its command line, so that setting is passed over."""
    folder = repository.git_directory / "hooks"
    if is_moved:
        places = repository.git.text("config", "--type=path", "--get-all", "core.hooksPath")
        folder = repository.path / places.split("\n")[-2]
    return [name for name in COMMIT_HOOKS if os.access(folder / name, os.X_OK)]


@lru_cache(maxsize=256)
def _mentions(checkout: Path, commit: str, pattern: str, *globs: str) -> bool:
    git = Repository(checkout).git.with_environment(GIT_LITERAL_PATHSPECS="0")
    return git.optional("grep", "--quiet", "-E", pattern, commit, "--", *globs) is not None
