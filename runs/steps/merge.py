import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, NoReturn

from projects.repository.git import SigningFailed
from projects.repository.mirror.writing import give_way
from runs.agents.remembering.description import commit_message
from runs.checks.commands.environment import move_to
from runs.checks.gates.rule_changes import unseen_command_changes
from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.engine.hand_edits import edits_of
from runs.engine.interrupted_landings import landed_unrecorded, take_back_landing
from runs.engine.pull_requests import delivery_of
from runs.engine.routing import steering
from runs.engine.routing.required_gates import check_sets_owed
from runs.engine.waits import merge_queue
from runs.engine.waits.disk_space import wait_for_disk_space
from runs.landing.branch import LandingBlocked, Merge, TargetMoved, build_merge, holds, land
from runs.landing.conflicts import describe, lookalikes, unresolved
from runs.models import PendingRequest, Proof, Run, Step
from runs.steps.build_test import check_tree
from runs.steps.run_record import with_record
from runs.wording import named_paths
from runs.workspace.git.filters import FilterFailed

MAX_TRIES = 5
EDITED = Result(
    output="The files were edited by hand, so the change goes through its gates again.",
    status=Step.Status.SKIPPED,
)
STEERED = Result(output=steering.HELD_BACK, status=Step.Status.SKIPPED)
MAX_ROUNDS = 3


def perform(context: StepContext) -> Result:
    """Land the approved tree on the target branch, as one commit."""
    if not context.run.has_unlanded_changes:
        return Result("merged", "There was nothing to merge.", Step.Status.SKIPPED)
    if delivery_of(context.run):
        why = "Nothing is merged here: this run delivers by pull request."
        return Result("merged", why, Step.Status.SKIPPED)
    context.announce("merge.started", branch=context.run.target_branch)
    with suppress(LandingBlocked):  # Landing says so, if it comes to that.
        take_back_landing(context.run)
    if (held := held_back(context)) and not landed_unrecorded(context.run):
        return held
    blocks = context.step.requests.filter(key__startswith="blocked:")
    first = max((int(request.key.partition(":")[2]) for request in blocks), default=0) + 1
    for number in range(first, first + MAX_TRIES):
        if f"merge:{number + 1}" not in context.journal and (result := _try(context, number)):
            return result
    return _block(
        context,
        number,
        f"{context.run.target_branch} gained new commits during each of {MAX_TRIES} tries to check "
        "and land this change. Try again when it is quieter.",
    )


def held_back(context: StepContext, *, look: bool = False) -> Result | None:
    """What a person has said or edited since the step opened comes before the step.

    Without ``look``, only the edits that are known count, which costs no git process.
    """
    is_edited = (look or edits_of(context.step)) and context.hand_edits.change_the_tree()
    if steering.has_unheard_steering(context.run):
        return STEERED
    return EDITED if is_edited else None


def _try(context: StepContext, number: int) -> Result | None:
    """None means that the branch must be looked at afresh."""
    run, repository = context.run, context.bench.repository
    plan = context.journal.once(f"merge:{number}", lambda: _plan(context, number))
    built = Merge(**plan["merge"])
    context.proofs.clear()  # Those of an earlier try are about a tree that will not land.
    if built.conflicts:
        return _send_back(context, built, _conflict(run, built))
    if built.tree == repository.tree_of(built.target):
        run.landed_tree = run.tree_hash
        why = f"{run.target_branch} already holds this change."
        return Result("merged", why, Step.Status.SKIPPED)
    # Journalled before the ref moves, so that a resumed step recognises its own commit.
    if (key := f"landing:{number}") in context.journal:
        built = replace(built, commit=context.journal[key])
    if not (has_landed := holds(repository, run.target_branch, built.commit)):
        if repository.tip(run.target_branch) != built.target:
            return None
        _ask_about_rules(context, built)
        _wait_in_queue(context)  # A wait for leave to run the checks has cost the run its place.
    for name, scope in plan["checks"].items():
        if failure := check_tree(context.within(scope), built.commit, built.tree, name):
            return _send_back(context, built, _failure(run, built, failure))
    if not has_landed and (held := held_back(context, look=True)):
        return held
    try:
        if not has_landed:
            built = _sign(context, key, built)
            context.lease.raise_if_stopped()
            _land(context, built)
    except SigningFailed as failure:
        _block(context, number, failure.message)
    except TargetMoved:
        return None
    except LandingBlocked as blocked:
        wait_for_disk_space(context)
        _block(context, number, blocked.message, blocked.paths)
    run.landed_commit, run.landed_tree = built.commit, run.tree_hash
    context.announce("merge.completed", branch=run.target_branch, commit=built.commit)
    return Result("merged", f"Merged into {run.target_branch} as {built.commit[:8]}.")


def _plan(context: StepContext, number: int) -> dict[str, Any]:
    """The commit to land, and the check sets that it owes, each with the scope of its journal."""
    context.lease.raise_if_stopped()
    _wait_in_queue(context)
    run, repository = context.run, context.bench.repository
    if repository.tip(run.target_branch) is None:
        gone = f"The branch {run.target_branch} no longer exists. Create it, then try again."
        _block(context, number, gone)
    since = run.landed_tree or run.base_tree
    message = commit_message(run)
    try:
        built = build_merge(repository, run.target_branch, run.head_commit, message, since)
    except FilterFailed as failure:
        _block(context, number, str(failure))
    if not built.conflicts and built.tree != repository.tree_of(built.target):
        _ask_about_rules(context, built)  # First, so that a set which is put back is owed.
    # Not by the try's number: the same commands never run twice on the same tree.
    checks = {
        name: "set:" + hashlib.sha256(repr((name, commands)).encode()).hexdigest()[:12]
        for name, commands in check_sets_owed(run, built.tree).items()
    }
    return {"merge": asdict(built), "checks": checks}


def _ask_about_rules(context: StepContext, built: Merge) -> None:
    if changes := unseen_command_changes(context.run, built.tree):
        context.ask(
            f"rules:{hashlib.sha256(changes.encode()).hexdigest()[:12]}",
            PendingRequest.Kind.LANDING_BLOCKED,
            f"{context.run.target_branch} has moved, so the change must be checked again, and the "
            f"project's commands have changed since the review. {changes} "
            "Try again to check and land it with these, or put the settings back first.",
            paths=[],
        )


def _wait_in_queue(context: StepContext) -> None:
    run = context.run
    merge_queue.join(context.lease, run)
    if merge_queue.is_behind(run):
        context.park(
            f"queue:{context.step.requests.count()}",
            merge_queue.KIND,
            f"Another change is landing on {run.target_branch}. This one follows in its turn.",
            wake_at=merge_queue.next_look(),
        )


def _sign(context: StepContext, key: str, built: Merge) -> Merge:
    """Last of all, so that a key is asked only for a commit that is about to land."""
    commit = context.bench.repository.commit_to_publish
    message = commit_message(context.run)
    signed = context.journal.once(
        key, lambda: commit(with_record(context, built.tree), [built.target], message)
    )
    return replace(built, commit=signed)


def _land(context: StepContext, built: Merge) -> None:
    run = context.run
    while True:
        try:
            return land(context.bench.repository, run.target_branch, built, run.uncommitted_work)
        except LandingBlocked as blocked:
            if not give_way(context.project, blocked.paths):
                raise


def _block(context: StepContext, number: int, message: str, paths: Sequence[str] = ()) -> NoReturn:
    kind = PendingRequest.Kind.LANDING_BLOCKED
    context.park(f"blocked:{number}", kind, message, {"paths": paths})


def _conflict(run: Run, built: Merge) -> str:
    return (
        f"{_moved(run)} {describe(run, built.conflicts, built.account, 'this change')} "
        f"The files from before the merge are in the commit {run.head_commit[:12]}."
    )


def _failure(run: Run, built: Merge, failure: str) -> str:
    if built.tree == run.tree_hash:
        return f"The project's checks have changed, and now fail: {failure}"
    return f"{_moved(run)} Together they fail the checks: {failure}"


def _moved(run: Run) -> str:
    return f"{run.target_branch} has moved on, and its new commits were merged into this change."


def _send_back(context: StepContext, built: Merge, problem: str) -> Result:
    """Move the run on top of the branch as it is now. No earlier proof counts there."""
    run, repository = context.run, context.bench.repository
    if context.hand_edits.change_the_tree():
        return EDITED
    context.hand_edits.look_away()
    move_to(context, built.commit)
    run.base_commit, run.base_tree = built.target, repository.tree_of(built.target)
    run.landed_tree = ""
    run.conflicts = lookalikes(repository, built.tree, {*run.conflicts, *built.conflicts})
    context.on_close.append(lambda: run.save(update_fields=["conflicts"]))
    event = "merge.conflicted" if built.conflicts else "merge.failed"
    context.announce(event, branch=run.target_branch, paths=built.conflicts)
    return Result("blocked", problem)


def perform_conflicts(context: StepContext) -> Result:
    """After a conflict with the target or a hand edit, no tree with a marker goes on."""
    run = context.run
    left = unresolved(context.bench.repository, run.base_commit, run.head_commit, run.conflicts)
    if not left:
        context.prove(Proof.Kind.CONFLICTS, Proof.Result.PASSED)
        return Result("pass", "No conflict marker is left.")
    problem = f"A conflict is not resolved in {named_paths(left)}."
    failures = run.steps.since_last_review().filter(kind="conflicts", verdict="request-changes")
    if failures.count() + 1 >= MAX_ROUNDS:
        kept = f"The work is on the branch {run.worktree_branch}."
        raise StepFailed("merge_conflict_unresolved", f"{problem} {kept}")
    context.prove(Proof.Kind.CONFLICTS, Proof.Result.FAILED, problem)
    return Result(
        "request-changes",
        f"{problem} Remove every `<<<<<<<`, `=======` and `>>>>>>>` line, and rename or delete "
        "any file that git set aside under a name with `~`.",
    )
