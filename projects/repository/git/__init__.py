"""A project's git repository, and the one way in which the server runs git."""

from projects.repository.git.command import Git, GitError, mask_credentials, require_git
from projects.repository.git.repository import WORK_BRANCH_PREFIX, Repository, SigningFailed

__all__ = [
    "WORK_BRANCH_PREFIX",
    "Git",
    "GitError",
    "Repository",
    "SigningFailed",
    "mask_credentials",
    "require_git",
]
