"""Undoing commits in git's object store, and wording that as the repository would."""

import re
from collections.abc import Sequence

from projects.repository.git import Repository
from projects.repository.git.command import printable
from runs.workspace.git.merging import MergedTree, carry_change

RECENT_COMMITS = 200
STYLE_COMMITS = 20

_CONVENTIONAL = re.compile(
    r"(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\(.*?\))?!?: "
)
_A_REVERT = re.compile(r'[Rr]evert(?:(\(.*?\))?!?: |( "))')


def undo(repository: Repository, commits: Sequence[str], onto: str) -> MergedTree:
    """The tree of ``onto`` without ``commits``, which are given newest first.

    Of a merge commit, what it brought to its first parent is undone.
    """
    tree, conflicts, accounts = onto, set[str](), []
    for commit in commits:
        tree, paths, account = carry_change(repository, commit, f"{commit}^", onto=tree)
        conflicts.update(paths)
        accounts.append(account)
    return MergedTree(tree, sorted(conflicts), "\n".join(filter(None, accounts)))


def subjects(repository: Repository, revisions: str, count: int) -> list[str]:
    """Newest first, and without merge commits."""
    options = ("--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%s", "-z")
    return [*map(printable, repository.git.records("log", f"-{count}", *options, revisions, "--"))]


def revert_message(repository: Repository, commits: Sequence[str], tip: str) -> str:
    """As the branch's last revert is worded, or else as most of its commits are."""
    # A merge commit's own subject names only a branch.
    merged_in = subjects(repository, f"{commits[-1]}^..{commits[-1]}", RECENT_COMMITS)
    subject, recent = "".join(merged_in[-1:]), subjects(repository, tip, RECENT_COMMITS)
    if last := next(filter(None, map(_A_REVERT.match, recent)), None):
        is_conventional = not last[2]
    else:
        sample = recent[:STYLE_COMMITS]
        is_conventional = 2 * sum(bool(_CONVENTIONAL.match(each)) for each in sample) > len(sample)
    if is_conventional:
        subject = f"revert: {subject}"
    elif re.fullmatch(r'Revert ".*"', subject):
        subject = subject.replace("Revert", "Reapply", 1)
    else:
        subject = f'Revert "{subject}"'
    return "\n".join([subject, "", *(f"This reverts commit {commit}." for commit in commits)])
