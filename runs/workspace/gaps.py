"""What a worktree lacks, compared with the user's own checkout of the same commit."""

from projects.git import Repository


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


def _mentions(repository: Repository, commit: str, pattern: str, *globs: str) -> bool:
    git = repository.git.with_environment(GIT_LITERAL_PATHSPECS="0")
    return git.optional("grep", "--quiet", "-E", pattern, commit, "--", *globs) is not None
