"""Which commits on a branch are a run's, and what is left of the branch without them."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from projects.refusals import Conflict
from projects.repository.forge.connecting import forge_of
from projects.repository.forge.remote import Remote
from projects.repository.git import Repository
from runs.agents.remembering.reports import closing_only
from runs.agents.remembering.trailers import RUN_TRAILER
from runs.engine.events import scrub
from runs.engine.exits import StepFailed
from runs.engine.pull_requests import pull_request_of
from runs.landing.delivery.models import PullRequest
from runs.landing.reverts import revert_message, undo
from runs.models import Run, Step
from runs.steps.pull_request.reaching import connection_for
from runs.steps.run_record import is_record, with_records_of
from runs.workspace.git.merging import MergedTree


class NotOnBranch(Conflict):
    """The branch holds no commit that is this run's alone."""


class StillOpen(Conflict):
    def __init__(self, record: PullRequest) -> None:
        message = f"{record} has not been merged. Close it instead."
        super().__init__("pull_request_not_merged", message)
        self.record = record


@dataclass(frozen=True)
class Revert:
    commits: list[str]
    merged: MergedTree
    message: str


def has_landed(run: Run) -> bool:
    """It merged a commit itself, or opened a pull request, which may have been merged since."""
    merges = run.steps.own().filter(kind="merge", status=Step.Status.COMPLETED, verdict="merged")
    return bool(run.landed_commit and merges.exists()) or pull_request_of(run) is not None


def build_revert(run: Run, tip: str) -> Revert:
    """Undo ``run`` on top of ``tip``, or say why that cannot be done. No ref moves."""
    repository = Repository(run.project.path)
    commits = _commits_of(run, tip)
    try:
        earlier = standing_revert(run, tip)
    except StillOpen as proposed:
        message = f"A revert is open as {proposed.record}. Merge it or close it."
        run_id = str(proposed.record.delivery_id)
        raise Conflict("revert_in_progress", message, run_id=run_id) from None
    if earlier:
        raise Conflict("already_reverted", "This run has been reverted.", run_id=str(earlier.pk))
    undone = undo(repository, commits, tip)
    merged = undone._replace(  # What a run's record says stays true.
        tree=with_records_of(run.project, tip, undone.tree),
        conflicts=[path for path in undone.conflicts if not is_record(run.project, path)],
    )
    if not merged.conflicts and merged.tree == repository.tree_of(tip):
        raise Conflict("already_reverted", "Later commits have undone all of this run's change.")
    # Quoted, "Fix #7" would close that issue once more.
    message = closing_only("", revert_message(repository, commits, tip))
    return Revert(commits, merged, scrub(message))


def standing_revert(run: Run, tip: str, *, asks_forge: bool = True) -> Run | None:
    """A revert of the run that is on the branch, and has not been reverted itself."""
    commits_of = _commits_of if asks_forge else _bearing_trailer
    for revert in filter(has_landed, run.revert_runs.all()):
        with suppress(NotOnBranch, StepFailed):  # The latter: its repository is not connected.
            if commits_of(revert, tip) and not standing_revert(revert, tip, asks_forge=asks_forge):
                return revert
    return None


def _commits_of(run: Run, tip: str) -> list[str]:
    """Newest first."""
    record = pull_request_of(run)
    if commits := _merged_from(record, run, tip) if record else _bearing_trailer(run, tip):
        return commits
    branch = record.base if record else run.target_branch
    raise NotOnBranch(
        "commit_not_on_branch", f"What this run landed is not on {branch}, so it cannot be undone."
    )


def _bearing_trailer(run: Run, tip: str) -> list[str]:
    """A commit keeps its trailer when it is rebased or amended, though not its id."""
    first = run.steps.own().first()
    base = first and first.checkpoint.get("files", {}).get("base_commit")
    listed = Repository(run.project.path).git.records(
        *("log", "-z", "--no-show-signature", "--ignore-missing", "--topo-order", "--format=%H %B"),
        *("--basic-regexp", f"--grep=^{RUN_TRAILER}: {run.pk}$", tip),
        *([f"^{base}"] if base else []),
        "--",
    )
    commits = dict(entry.split(" ", 1) for entry in listed)
    for commit, message in commits.items():
        if message.count(f"\n{RUN_TRAILER}: ") > message.count(f"\n{RUN_TRAILER}: {run.pk}"):
            raise NotOnBranch(
                "commit_not_on_branch",
                f"This run's commit was squashed with another run's, as {commit[:8]}. "
                "Start a run that says what to take out.",
            )
    return list(commits)


def _merged_from(record: PullRequest, run: Run, tip: str) -> list[str]:
    """What the pull request put on its base, whether it was merged, squashed or rebased."""
    repository, delivery, number = Repository(run.project.path), record.delivery, record.number
    assert number is not None
    same = PullRequest.objects.to(delivery).filter(
        delivery__run__project=run.project_id, number=number
    )
    if (last := same.latest("pk")) != record:
        raise NotOnBranch(
            "pull_request_taken_over",
            f"A later run has pushed to {record}. Revert that run, which undoes all of it.",
            run_id=str(last.delivery_id),
        )
    forge = forge_of(connection_for(run, delivery))
    pull = forge.pull(number)
    if pull.state == "open":
        raise StillOpen(record)
    if pull.state == "closed":
        raise NotOnBranch("pull_request_not_merged", f"{record} was closed without being merged.")
    commit = pull.merge_commit
    if not (repository.has_commit(commit) and repository.is_ancestor(commit, tip)):
        return []
    # Only a rebase leaves the pull request's own commits on the base, under new ids.
    count, head = (
        forge.commit_count(number),
        Remote(forge.connection).fetch_pull(number, forge.pull_ref(number)),
    )
    own = _authorship(repository, head, count).values() if head and count > 1 else ()
    line = _authorship(repository, commit, count)
    return list(takewhile(lambda each: line[each] in own, line)) or [commit]


def _authorship(repository: Repository, commit: str, count: int) -> dict[str, str]:
    """What a rebase keeps of each of the last commits, newest first."""
    listed = repository.git.records(
        *("log", "-z", "--no-show-signature", "--first-parent", "--format=%H %at %ae %B"),
        *(f"-{count}", commit, "--"),
    )
    return dict(entry.strip().split(" ", 1) for entry in listed)
