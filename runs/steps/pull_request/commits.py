"""The commit that a pull request gets. It is recorded before the forge hears of it, so that a
resumed step knows it as its own."""

from dataclasses import dataclass

from projects.refusals import Conflict
from projects.repository.forge.models import Connection
from projects.repository.forge.remote import Remote
from runs.agents.remembering.description import commit_message
from runs.checks.commands.environment import move_to
from runs.engine.context import Result, StepContext
from runs.engine.hand_edits import warn
from runs.engine.routing.required_gates import owed_before_pushing
from runs.landing.delivery.models import Delivery, PullRequest
from runs.landing.new_filters import missed_filters
from runs.steps.pull_request import head
from runs.steps.pull_request.proposal import Proposal
from runs.steps.run_record import with_record, with_records_of
from runs.wording import named_paths
from runs.workspace.git.merging import carry_change


@dataclass
class HeadConflicts(Exception):
    """While the run worked, people pushed other changes to the same lines."""

    tip: str
    footing: head.Footing

    def send_back(self, context: StepContext, delivery: Delivery) -> Result:
        context.hand_edits.look_away()
        footing = head.without_records(context, self.footing)
        move_to(context, footing.commit)
        head.stand_on(context, delivery, self.tip, footing)
        context.on_close.append(delivery.pull_requests.filter(number=None).delete)
        return Result("blocked", head.about_their_commits(context.run, self.footing.merged))


def intended(context: StepContext, delivery: Delivery) -> PullRequest | None:
    return delivery.pull_requests.filter(pk=context.journal.get("intent", 0)).first()


def intend(
    context: StepContext,
    connection: Connection,
    delivery: Delivery,
    proposal: Proposal,
    going_on: PullRequest | None,
    merged: PullRequest | None,
) -> PullRequest:
    """``going_on`` is the last push to the open pull request, and ``merged`` that to a merged one.

    An earlier attempt's commit stands if it was pushed, or still fits on the head.
    """
    run, repository, remote = context.run, context.bench.repository, Remote(connection)
    tip = (going_on and remote.fetch(proposal.head)) or ""
    record = intended(context, delivery)
    if record and (record.added_to == tip or (tip and repository.is_ancestor(record.commit, tip))):
        return record
    context.lease.raise_if_stopped()
    if owed := owed_before_pushing(run):  # The policy may have changed while the run waited.
        raise Conflict("gate_not_passed", f"This change has not passed {owed.label}.")
    base_tip = remote.fetch(proposal.base)
    _require_filters(context, base_tip)
    if going_on and tip:
        commit = _added(context, delivery, going_on, tip, base_tip)
    elif merged and base_tip:
        commit = _rest(context, delivery, merged, base_tip)
    else:
        commit = _publishable(context, run.tree_hash, [run.base_commit], None)
    is_mixed = bool(going_on and tip) and _has_more(context, commit)
    record = record or PullRequest(delivery=delivery, node_id=context.node.id)
    record.base, record.head = proposal.base, proposal.head
    record.commit, record.added_to, record.tree_hash = commit, tip, run.tree_hash
    with context.lease.fenced():
        record.save()
        context.journal.once("intent", lambda: record.pk)
        if is_mixed:
            warn(run, f"The change is pushed on top of {tip[:8]}, which the gates have not seen.")
    return record


def _publishable(
    context: StepContext, tree: str, parents: list[str], after: PullRequest | None
) -> str:
    message = commit_message(context.run, after)
    return context.bench.repository.commit_to_publish(with_record(context, tree), parents, message)


def _has_more(context: StepContext, commit: str) -> bool:
    """Whether it differs from the run's tree in more than records."""
    own, tree = context.run.tree_hash, context.bench.repository.tree_of(commit)
    return with_records_of(context.project, own, tree) != own


def _held(delivery: Delivery, earlier: PullRequest) -> str:
    is_tracked = delivery.tracked and delivery.tracked.number == earlier.number
    return (is_tracked and delivery.held_tree) or earlier.tree_hash


def _added(
    context: StepContext, delivery: Delivery, earlier: PullRequest, tip: str, base_tip: str | None
) -> str:
    run, repository = context.run, context.bench.repository
    footing = head.on_head(repository, run, _held(delivery, earlier), tip, base_tip)
    if footing.merged.conflicts:
        raise HeadConflicts(tip, footing)
    merging = delivery.pending_merge
    if merging and not (base_tip and repository.is_ancestor(merging, base_tip)):
        message = f"{earlier} has another base than the one that this run merged into it."
        raise Conflict("change_conflicts", message)
    parents = [tip, merging] if merging and not repository.is_ancestor(merging, tip) else [tip]
    return _publishable(context, footing.merged.tree, parents, earlier)


def _rest(context: StepContext, delivery: Delivery, merged: PullRequest, base_tip: str) -> str:
    """What was merged is not proposed again: it may have been changed or undone since."""
    run, repository = context.run, context.bench.repository
    rest = carry_change(repository, _held(delivery, merged), run.head_commit, onto=base_tip)
    if rest.conflicts:
        raise Conflict(
            "change_conflicts",
            f"{merged} has been merged, and the work since then conflicts with {merged.base} "
            f"in {named_paths(rest.conflicts)}. Start a new run.",
        )
    return _publishable(context, rest.tree, [base_tip], merged)


def move_onto_base(context: StepContext, connection: Connection, record: PullRequest) -> bool:
    """Bring in the base's last commit, unless it is the change that is refused.

    To GitHub, a branch whose workflow files are older than the base's has edited them.
    """
    run, repository = context.run, context.bench.repository
    tip = Remote(connection).fetch(record.base)
    edited = repository.git.text(
        "diff-tree", "-r", run.base_commit, run.head_commit, "--", ".github/workflows"
    )
    if edited or tip is None or not repository.is_ancestor(run.base_commit, tip):
        return False
    if repository.is_ancestor(tip, record.commit):
        return False
    moved = head.merged_with_base(repository, record.commit, tip)
    if moved.conflicts:
        raise Conflict(
            "github_refused",
            f"The workflow files of {record.base} have changed, so GitHub takes this change only "
            f"on top of them, where it conflicts in {named_paths(moved.conflicts)}. Connect with "
            "a token that has the Workflows permission and retry, or start a new run.",
        )
    message = repository.git.text("log", "-1", "--no-show-signature", "--format=%B", record.commit)
    parents = [*filter(None, [record.added_to]), tip]
    record.commit = repository.commit_to_publish(moved.tree, parents, message)
    with context.lease.fenced():
        record.save(update_fields=["commit"])
        warn(run, f"{record.base} has newer workflow files, so the change is pushed on {tip[:8]}.")
    return True


def _require_filters(context: StepContext, base_tip: str | None) -> None:
    """A pull request stands on the run's base, which lacks the rules that were committed since."""
    run, repository = context.run, context.bench.repository
    base, own = run.base_commit, run.head_commit
    for tip in {base_tip, repository.tip(run.target_branch)}:
        if tip is None or repository.is_ancestor(tip, base):
            continue
        if missed := missed_filters(repository, base, own, saved_in=own, rules=tip):
            raise Conflict(
                "file_cannot_land",
                f"The commit {tip[:8]} asks for a git filter that this run did not apply to "
                f"{named_paths([*missed])}, so nothing was pushed. Start a new run from it.",
            )
