"""What a run does without, compared with the user's own work on the same commit."""

import os

from projects.git import Repository

COMMIT_HOOKS = ("pre-commit", "commit-msg")


def worktree_gaps(repository: Repository, commit: str) -> list[str]:
    gaps = []
    if _mentions(repository, commit, r"^[[:space:]]*\[submodule", ".gitmodules"):
        gaps.append("Submodules stay empty in a run, so checks that need them will fail.")
    if _mentions(repository, commit, "^[^#].*[ \t]filter=", ".gitattributes", "*/.gitattributes"):
        gaps.append(
            "Git LFS and other git filters do not run in a run's worktree. Agents and checks see "
            "such files as git stores them, and new ones are committed unfiltered."
        )
    return gaps


def commit_gaps(repository: Repository) -> list[str]:
    gaps = []
    if hooks := _commit_hooks(repository):
        gaps.append(
            f"Git hooks ({', '.join(hooks)}) do not run on a run's commits. "
            "Put what they check in the project's checks."
        )
    signs = repository.git.run("config", "--type=bool", "commit.gpgSign", accept=(0, 1, 128))
    if signs.stdout.strip() == b"true":
        gaps.append(
            "A run's commits are not signed. To sign the one that lands, "
            "run `git commit --amend --no-edit` before you push it."
        )
    return gaps


def _commit_hooks(repository: Repository) -> list[str]:
    """Our own git turns hooks off on its command line, so that setting is passed over."""
    places = repository.git.optional("config", "--type=path", "--get-all", "core.hooksPath") or ""
    chosen = places.split("\n")[:-1]
    folder = repository.path / chosen[-1] if chosen else repository.git_directory / "hooks"
    return [name for name in COMMIT_HOOKS if os.access(folder / name, os.X_OK)]


def _mentions(repository: Repository, commit: str, pattern: str, *globs: str) -> bool:
    git = repository.git.with_environment(GIT_LITERAL_PATHSPECS="0")
    return git.optional("grep", "--quiet", "-E", pattern, commit, "--", *globs) is not None
