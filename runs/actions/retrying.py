from collections.abc import Sequence
from uuid import UUID

from django.db import transaction

from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict
from projects.repository.forge.models import connection_of
from projects.repository.git import Repository
from runs.actions.attaching import chosen_attachments
from runs.actions.starting import BeforeSaving, checked_task, launch
from runs.engine import clock, transitions
from runs.engine.archiving import bring_back
from runs.engine.events import emit
from runs.engine.lease import lock
from runs.engine.pin import PIN_FIELDS
from runs.engine.routing.moves import Move, node_of
from runs.engine.routing.required_gates import owed_before_pushing
from runs.engine.waits.wakeup import wake_workers
from runs.landing.delivery.models import Delivery
from runs.models import Attachment, Coordination, Run, Step, WorkPlan

# What a resumed run would build on is gone or is the cause, so it could only fail in the same way.
_BEYOND_RESUMING = (
    *("output_revision_unavailable", "fan_base_changed"),
    *("fan_output_collision", "fan_output_invalid", "fan_too_many_items", "fan_too_few_items"),
)
_KEPT = (
    *("project", "inputs", "model", "auto_approve_tools", "budget_id", "reverts"),
    *("target_branch", "uncommitted_work", "slot", *PIN_FIELDS),
)


def retry_run(user: User, run: Run) -> Run:
    """Try again on the same pinned workflow and the same budget.

    A run that failed with children's work in hand, or that lacks only its pull request, resumes
    in place, and is itself returned. Any other starts afresh: a fork from its step, and the rest
    from the branch as it is now.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    with transaction.atomic():
        _lock_for_retry(run)
        if _can_deliver_again(run):
            return _deliver_again(user, run)
    last = run.steps.own().last()
    steps = run.steps.opened_with(last) if last else []
    if any(_can_resume(run, step) for step in steps):
        return _resume(user, run, steps[0])
    same = {"task": run.task, "follows": run.follows, "forked_from": run.forked_from}
    if run.landed_commit and not (run.follows or run.forked_from):
        same["uncommitted_work"] = ""  # The branch has it.
    return launch_again(user, run, lambda again: _lock_for_retry(run), retried_from=run, **same)


def _lock_for_retry(run: Run) -> None:
    """Git runs in no transaction, so this is asked before git, and again on saving."""
    lock(run.tries()[0])  # So that two tries at one task are not retried at once.
    lock(run)
    if not run.is_unsuccessful or run.parent_id:
        message = (
            "Only a failed, declined or cancelled run can be retried, and not a child by itself."
        )
        raise Conflict("run_not_retryable", message)
    if (other := run.superseded_by()) and other.ended_at:
        message = "Another try at this task has succeeded. Follow that one up, or start a new run."
        raise Conflict("run_not_retryable", message)
    if other:
        raise Conflict("retry_in_progress", "This run is already being retried.")


def launch_again(
    user: User,
    run: Run,
    before_saving: BeforeSaving = lambda run: None,
    attachments: Sequence[Attachment] = (),
    /,
    **fields: object,
) -> Run:
    """A new run with the same pinned workflow, branch and budget, unless ``fields`` say not.

    It has the run's attachments, and these further ones.
    """
    again = Run(created_by=user, **{name: getattr(run, name) for name in _KEPT} | fields)
    if again.uncommitted_work:
        bring_back(run, again.uncommitted_work)
    coordination = Coordination.objects.filter(run=run).first()
    is_past_outcome = again.forked_from and again.forked_from.kind not in ("fetch", "outcome-spec")
    if coordination and not is_past_outcome:  # The outcome is shown and confirmed afresh.
        coordination.spec, coordination.confirmed_at, coordination.confirmed_by = {}, None, None
    # This saves the coordination under the new run.
    return launch(again, coordination, before_saving, [*run.attached_files(), *attachments])


def _can_deliver_again(run: Run) -> bool:
    if run.status_reason != "pull_request_failed":
        return False
    return run.delivery.is_reached_by(connection_of(run.project))


def _deliver_again(user: User, run: Run) -> Run:
    """Go back to the step that failed, by way of any gate that the policy has gained since."""
    Delivery.objects.filter(run=run).update(failed_tree="", failure="")
    step = run.steps.filter(kind="open-pull-request", status=Step.Status.FAILED).latest("pk")
    if owed := owed_before_pushing(run):
        return _reopen(user, run, Move(owed, step.stands_before or step.node_id))
    return _reopen(user, run, Move(node_of(run, step), step.stands_before))


def _can_resume(run: Run, step: Step) -> bool:
    if run.status_reason in _BEYOND_RESUMING:
        return False
    if run.status_reason == "setup_failed" and not (run.has_changes or run.children.exists()):
        return False  # Whatever mends the setup is on the branch as it is now.
    stopped_midway = run.status in Run.PROBLEMS and step.status == Step.Status.FAILED
    return stopped_midway and (step.kind == "coordinator-composed" or run.plans.exists())


def _resume(user: User, run: Run, step: Step) -> Run:
    plan = run.plans.exclude(status=WorkPlan.Status.COMPLETE).exclude(base_commit="").last()
    # A half-resolved merge may be the run's files. What a plan's only part has done is kept.
    base = plan.base_commit if plan and not plan.part_in_place else ""
    tree = Repository.open(run.project.path).tree_of(base) if base else ""
    with transaction.atomic():
        _lock_for_retry(run)
        if plan:
            unfinished = plan.subtasks.exclude(child__status=Run.Status.ASSEMBLE_READY)
            unfinished.update(child=None, step=None)
        if base:
            run.head_commit, run.tree_hash = base, tree
        return _reopen(user, run, Move(node_of(run, step), step.stands_before, step.feedback))


def _reopen(user: User, run: Run, move: Move) -> Run:
    run.ended_at, run.claimable_at = None, clock.now()
    run.cancel_requested_at, run.cancel_reason = None, ""  # The failure got there first.
    run.save()
    emit(run, "run.retried", by=user.get_username())
    record(user, "run.resumed", run.project, run, run_id=run.pk)
    transitions.open_step(run, move)
    wake_workers()
    return run


def follow_up_run(
    user: User,
    run: Run,
    prompt: str,
    attachments: Sequence[UUID] = (),
    *,
    before_saving: BeforeSaving = lambda run: None,
) -> Run:
    """Continue an ended run in a new one, which has its workflow, budget, files and history.

    It has none of its proofs, so whatever has not landed yet owes every gate again.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    _lock_for_follow_up(run)
    landed = {} if run.has_unlanded_changes else {"reverts": None, "uncommitted_work": ""}

    def prepare(again: Run) -> None:
        _lock_for_follow_up(run)
        before_saving(again)

    return launch_again(
        user,
        run,
        prepare,
        chosen_attachments(user, run.project, attachments),
        task=checked_task(prompt),
        follows=run,
        **landed,
    )


@transaction.atomic
def _lock_for_follow_up(run: Run) -> None:
    lock(run)
    if not run.can_be_followed_up:
        message = "Only a run that has ended takes a follow-up, and not a child or the demo."
        raise Conflict("run_not_continuable", message)
    if Run.objects.roots().unfinished().filter(budget_id=run.budget_id).exists():
        raise Conflict("follow_up_in_progress", "A follow-up or a retry of this run is under way.")
