"""Merging trees in git's object store, with no checkout."""

from dataclasses import replace
from typing import NamedTuple

from projects.repository.git import GitError, Repository
from projects.repository.git.command import printable, split_records

TARGET, CHANGE = "target", "change"


def labelled(side: str, commit: str) -> str:
    """Git labels a marker with the name it was given, and reads this one as `git describe`'s."""
    return f"{side}-0-g{commit[:12]}"


class MergedTree(NamedTuple):
    tree: str
    conflicts: list[str]
    account: str
    """Git's own words. A deleted, renamed or binary file conflicts without any marker."""


def carry_change(repository: Repository, old: str, new: str, *, onto: str) -> MergedTree:
    """Make the change from `old` to `new` in another tree. Each may be a commit or a tree."""
    # `merge-tree --merge-base` needs git 2.40, so the base becomes a common parent.
    base = repository.commit_tree(repository.tree_of(old), [], "Base")
    sides = (
        labelled(side, repository.commit_tree(repository.tree_of(revision), [base], side))
        for side, revision in ((TARGET, onto), (CHANGE, new))
    )
    return merge_commits(repository, *sides)


def merge_commits(repository: Repository, ours: str, theirs: str) -> MergedTree:
    """Read merge-tree's list of files, and its messages: some conflicts appear only there."""
    git = replace(repository.git, settings={"merge.conflictStyle": "merge"})
    done = git.run("merge-tree", "--write-tree", "-z", "--name-only", ours, theirs, accept=(0, 1))
    if not done.stdout:  # It exits with 1 on some errors too.
        raise GitError(f"Git could not merge: {done.stderr.decode(errors='replace').strip()}")
    tree, *records = split_records(done.stdout)
    if not done.returncode:
        return MergedTree(tree, [], "")
    divide = records.index("")
    paths, messages, account = set(records[:divide]), iter(records[divide + 1 :]), []
    for count in messages:
        if not count.isdigit():  # Advice on submodules follows as free text.
            break
        named = [next(messages) for _ in range(int(count))]
        kind, said = next(messages), next(messages)
        if kind.startswith("CONFLICT"):
            account.append(printable(said.strip()))
            paths.update([] if divide else named)
    return MergedTree(tree, sorted(map(printable, paths)), "\n".join(account))
