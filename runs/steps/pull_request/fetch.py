from projects.base.connections import release_connection
from projects.repository.github.remote import Remote
from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.landing.delivery.models import Delivery
from runs.models import Step
from runs.steps.pull_request.reaching import reaching_github
from runs.workspace.uncommitted import put_onto


def perform(context: StepContext) -> Result:
    """Put a run that delivers by pull request on top of the branch as GitHub has it now.

    This is a step, and no part of launching, because launches run inside transactions.
    """
    run, branch = context.run, context.run.target_branch
    if run.follows_id and run.has_unlanded_changes:
        return Result(
            output="A follow-up goes on from its run's files.", status=Step.Status.SKIPPED
        )
    with reaching_github(context, Delivery.objects.get(run=run)) as connection:
        release_connection()
        tip = Remote(connection).fetch(branch)
    if tip is None:
        raise StepFailed(
            "branch_not_on_github",
            f"{connection} has no branch {branch} to start from. "
            "Push it, or start a run from another branch.",
        )
    run.base_commit = run.head_commit = tip
    run.base_tree = run.tree_hash = context.bench.repository.tree_of(tip)
    if work := run.uncommitted_work:
        run.head_commit, run.tree_hash = put_onto(context.bench.repository, work, tip)
    return Result(output=f"The run starts from {branch} of {connection}, at {tip[:8]}.")
