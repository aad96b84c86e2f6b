"""Landing a run's change on a branch: build the commit first, then move the branch to it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from projects.refusals import Conflict
from projects.repository.git import GitError, Repository
from projects.repository.git.command import printable
from runs.landing.checkouts import Checkout, CheckoutBusy, all_checkouts, checkouts_of
from runs.landing.new_filters import apply_new_filters
from runs.wording import first_few
from runs.workspace.git.merging import carry_change, merge_commits
from runs.workspace.git.trees import entry_changes
from runs.workspace.uncommitted import edits_in


class TargetMoved(Conflict):
    """The branch is no longer where the merge was built. Build it again."""

    def __init__(self, message: str = "The branch has moved since the merge was built.") -> None:
        super().__init__("target_moved", message)


class LandingBlocked(Conflict):
    """Something that only the user can clear is in the way. The branch has not moved."""

    def __init__(self, message: str, paths: Sequence[str] = ()) -> None:
        self.paths = [printable(path) for path in paths]
        super().__init__("landing_blocked", printable(message), paths=self.paths)


@dataclass(frozen=True)
class Merge:
    target: str
    commit: str
    tree: str
    conflicts: list[str]
    account: str = ""


def build_merge(
    repository: Repository, branch: str, head: str, message: str, since: str = ""
) -> Merge:
    """Write one commit on top of the branch's tip that holds the run's change. No ref moves.

    The change is what `head` adds to the tree `since`. Without that, history decides, and it
    would bring back commits that were dropped from the branch. Raises `FilterFailed` if a file of
    the change cannot be stored as the branch now asks.
    """
    target = repository.tip(branch)
    if target is None:
        raise GitError(f"The branch {branch} no longer exists.", "unknown_revision")
    if since:
        merged = carry_change(repository, since, head, onto=target)
    else:
        merged = merge_commits(repository, target, repository.resolve(head))
    if merged.tree != repository.tree_of(head):
        merged = merged._replace(tree=apply_new_filters(repository, target, head, merged.tree))
    return Merge(target, repository.commit_tree(merged.tree, [target], message), *merged)


def land(repository: Repository, branch: str, merge: Merge, work: str = "") -> None:
    """Move the branch from `merge.target` to `merge.commit`, and bring its checkouts along.

    Files go first and the ref last. After a crash in between, the change looks like uncommitted
    work until it is taken back. In the other order it would look like a staged revert, which the
    user might commit.

    `work` is the commit of the uncommitted work that the change began with, if it did.
    """
    if merge.conflicts:
        raise LandingBlocked("The merge has unresolved conflicts.", merge.conflicts)
    with repository.lock():
        checkouts = checkouts_of(repository, branch)
        _clear_abandoned_ref_lock(repository, branch, merge.commit)
        _take_back(checkouts)
        if holds(repository, branch, merge.commit):
            return
        if repository.tip(branch) != merge.target:
            raise TargetMoved(f"{branch} has moved since the merge was built.")
        try:
            _advance(repository, branch, merge, checkouts, work)
        except (LandingBlocked, GitError):
            with suppress(LandingBlocked):  # The first failure says more.
                _take_back(checkouts)
            raise


def holds(repository: Repository, branch: str, commit: str) -> bool:
    tip = repository.tip(branch)
    return tip is not None and repository.is_ancestor(commit, tip)


def take_back(repository: Repository, branch: str, commit: str) -> None:
    """Leave no trace of an interrupted landing of `commit`, whatever is checked out by now."""
    with repository.lock():
        _clear_abandoned_ref_lock(repository, branch, commit)
        _take_back(all_checkouts(repository))


def _take_back(checkouts: Sequence[Checkout]) -> None:
    problems = []
    for checkout in checkouts:
        try:
            checkout.take_back()
        except (CheckoutBusy, GitError, OSError) as error:
            problems.append(
                f"Part of an interrupted landing is still in {checkout.path}, "
                f"and could not be taken back. {error}"
            )
    if problems:
        raise LandingBlocked("\n\n".join(problems))


def _advance(
    repository: Repository, branch: str, merge: Merge, checkouts: Sequence[Checkout], work: str
) -> None:
    changes = entry_changes(repository, merge.target, merge.commit)
    edits, taken = edits_in(repository, work), {}
    with ExitStack() as stack:
        for checkout in checkouts:
            try:
                stack.enter_context(checkout.locked())
            except CheckoutBusy as busy:
                raise LandingBlocked(str(busy)) from None
            if paths := checkout.unwritable(changes):
                raise LandingBlocked(f"No permission to write {checkout.path / paths[0]}.", paths)
            taken[checkout] = checkout.find_taken(changes, edits)
            if overlap := checkout.overlap(changes, taken[checkout]):
                raise LandingBlocked(_overlap_message(checkout, overlap), overlap)
        with _moving(repository, branch, merge):
            for checkout in checkouts:
                try:
                    checkout.advance(merge.target, merge.commit, changes, taken[checkout])
                except GitError as error:
                    raise LandingBlocked(
                        f"Git could not update the files in {checkout.path}: {error.message}\n\n"
                        "Mend the cause and try again."
                    ) from None
        for checkout in checkouts:
            checkout.settle()


@contextmanager
def _moving(repository: Repository, branch: str, merge: Merge) -> Iterator[None]:
    """Hold git's lock on the branch, checked to be at the target, and move it on leaving."""
    update = f"update refs/heads/{branch} {merge.commit} {merge.target}"
    with repository.git.start("update-ref", "-m", "agentweaver: land", "--stdin") as process:
        assert process.stdin is not None
        assert process.stdout is not None
        process.stdin.write(f"start\n{update}\nprepare\n".encode())
        process.stdin.flush()
        if b"prepare: ok\n" not in iter(process.stdout.readline, b""):
            reason = process.communicate()[1].decode(errors="replace").strip()
            if repository.tip(branch) != merge.target:
                raise TargetMoved(f"{branch} has moved since the merge was built.")
            raise LandingBlocked(f"Git could not lock {branch}: {reason}")
        yield
        reason = process.communicate(b"commit\n")[1].decode(errors="replace").strip()
        if process.returncode:
            raise GitError(f"Git could not move {branch}: {reason}")


def _clear_abandoned_ref_lock(repository: Repository, branch: str, commit: str) -> None:
    """A lock that holds our commit's id can only be left from an earlier try at this landing."""
    lock = repository.git_directory / f"refs/heads/{branch}.lock"
    if lock.is_file() and lock.read_text().strip() == commit:
        if repository.current_branch() == branch:
            head_lock = repository.git.text("rev-parse", "--git-path", "HEAD.lock")
            (repository.path / head_lock).unlink(missing_ok=True)
        lock.unlink(missing_ok=True)


def _overlap_message(checkout: Checkout, paths: list[str]) -> str:
    named = first_few(paths, 10)
    return (
        f"Uncommitted work in {checkout.path} is in the way: {named}. "
        "Commit, stash or move it, then try again."
    )
