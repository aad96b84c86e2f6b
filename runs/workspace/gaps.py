"""What a run does without, compared with the user's own work on the same commit."""

import os
import re
import shutil
from functools import lru_cache
from pathlib import Path

from projects.repository.git import Repository
from runs.wording import named_paths
from runs.workspace.git.checking_out import submodule_at
from runs.workspace.git.contents import SUBMODULE_MODE
from runs.workspace.git.filters import commands_of

PROGRAM = re.compile(r'"?([\w./-]+)"?(?: |$)')
COMMIT_HOOKS = ("pre-commit", "commit-msg")


def worktree_gaps(repository: Repository, commit: str) -> list[str]:
    gaps = []
    submodules = _submodules(repository.path, commit).items()
    if empty := [path for path, at in submodules if not submodule_at(repository, path, at)]:
        gaps.append(
            f"Submodules that your checkout lacks stay empty in a run: {named_paths(empty)}. "
            f"Run `git submodule update --init --recursive` in {repository.path}."
        )
    gaps += (
        f"The git filter `{name}` is not set up in {repository.path}. Agents and checks see its "
        "files as git stores them, and no change to one can land. Install or unlock it there."
        for name in _filters(repository.path, commit)
        if not _can_run(repository, name)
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


def _can_run(repository: Repository, name: str) -> bool:
    commands = commands_of(repository, name).values()
    programs = (found[1] for command in commands if (found := PROGRAM.match(command)))
    return bool(commands) and all(
        shutil.which(p) or (repository.path / p).exists() for p in programs
    )


@lru_cache(maxsize=256)
def _submodules(checkout: Path, commit: str) -> dict[str, str]:
    entries = Repository(checkout).git.ls_tree("-r", "-d", commit)
    return {path: each.object_id for path, each in entries.items() if each.mode == SUBMODULE_MODE}


@lru_cache(maxsize=256)
def _filters(checkout: Path, commit: str) -> list[str]:
    git = Repository(checkout).git.with_environment(GIT_LITERAL_PATHSPECS="0")
    search = ("grep", "-h", "--no-color", "-E", "^[^#].*[ \t]filter=", commit)
    lines = git.optional(*search, "--", ".gitattributes", "*/.gitattributes") or ""
    return sorted(set(re.findall(r"\sfilter=([\w.-]+)", lines)))
