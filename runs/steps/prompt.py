from functools import partial
from typing import Any

from runs.agents.briefs.briefing import brief
from runs.agents.remembering.description import commit_request
from runs.agents.remembering.reports import read_report
from runs.agents.reviewers import agent_for
from runs.agents.scope_enforcement import work_in_scope
from runs.agents.sources import with_sources
from runs.agents.tools import WRITING
from runs.checks.commands.environment import open_worktree, open_worktree_meanwhile
from runs.checks.reviews.models import Comment
from runs.checks.reviews.replies import read_replies, record_answers
from runs.coordinator.children.revisions import require_outputs
from runs.coordinator.producing import produce
from runs.engine.context import Result, StepContext
from runs.engine.routing import steering
from runs.engine.routing.limits import fixer_is_spent
from runs.engine.routing.moves import last_writer
from runs.engine.routing.required_gates import FIX
from runs.models import PendingRequest, Proof
from runs.steps import attempts
from runs.steps.tries import within_timeout
from runs.steps.variants.working import work_to_result


def perform(context: StepContext) -> Result:
    """An agent works on the files. What it leaves behind becomes the run's tree."""
    step = context.step
    if step.is_drawn and context.run.plans.divisions().filter(node_id=step.node_id).exists():
        return produce(context, _work)
    return _work(context)


def _work(context: StepContext) -> Result:
    return attempts.keep_the_best(context) if attempts.are_due(context) else work_alone(context)


def work_alone(context: StepContext) -> Result:
    """The step's one agent does all of it, in the run's own worktree."""
    with within_timeout(context):
        result = _write(context)
    if context.run.parent_id:
        require_outputs(context.bench.repository, context.run)
    return result


def _write(context: StepContext) -> Result:
    run, step = context.run, context.step
    if context.node is FIX:
        template, facts = "fix", _prepare_fix(context)
    else:
        template, facts = "work", {}
        open_worktree_meanwhile(context)
    # Rework that the workflow does not draw falls to whoever wrote the change.
    writer = None if step.is_drawn else last_writer(run, context.workflow)
    member = agent_for(context, writer or context.node)
    message = f"{step.label} ({member.name})"
    if context.node.has_typed_result:
        work = work_to_result(context, member, message)
    else:
        asking = partial(commit_request, context)
        comments = _comments_to_answer(context)
        told = brief(
            context, member, template, WRITING, commit_request=asking, comments=comments, **facts
        )
        work = work_in_scope(context, member, told, message)
        if comments:
            answers, rest = read_replies(work.report, [comment.number for comment in comments])
            if not answers and [bool(each.feedback_id) for each in comments] == [True]:
                answers = {comments[0].number: read_report(rest).notes}  # It may get no review.
            context.on_close.append(partial(record_answers, comments, member.name, answers))
            work = work._replace(report=rest or work.report)
    step.wrote_files = work.snapshot.tree != run.tree_hash
    run.head_commit, run.tree_hash = work.snapshot.commit, work.snapshot.tree
    is_json = context.options.output_format == "json" and not context.node.has_typed_result
    return Result(output=work.report if is_json else with_sources(context, work.report))


def _comments_to_answer(context: StepContext) -> list[Comment]:
    """Any that the report leaves out are put to the author when the next review opens."""
    if not context.step.feedback or context.options.output_format == "json":
        return []
    run, feedback = context.run, context.step.feedback
    if run.follows_id and (
        feedback == steering.FEEDBACK
        or run.steps.filter(kind="human-review", output=feedback).exists()
    ):
        with context.lease.fenced():  # What is yet to be posted may not hold after this work.
            run.comments.exclude(feedback=None).update(answer="", failure="", answered_at=None)
    return list(run.comments.unanswered().filter(kind=Comment.Kind.CHANGE))


def _prepare_fix(context: StepContext) -> dict[str, Any]:
    """The fixer takes a failure that plain rework will not mend. Returns what it is told of it."""
    run = context.run
    failed = run.proofs.exclude(cause="").latest("pk")
    if fixer_is_spent(run, context.step):
        causes: dict[str, str] = {
            Proof.Cause.BASE: f"fail on {run.target_branch} too",
            Proof.Cause.ENVIRONMENT: "fail because of their environment",
        }
        how = causes.get(failed.cause, "keep failing on this change")
        context.ask(
            "fix",
            PendingRequest.Kind.CHECKS_FAILING,
            f"The checks {how}, and the fixer has no rounds left. "
            "Allow one more round, or cancel the run.",
            cause=failed.cause,
            failure=failed.note,
        )
    open_worktree(context)
    return {"cause": failed.cause}
