"""Starting each subtask's child once, and waiting for them without holding a worker."""

from collections.abc import Iterable

from runs.agents.briefs.briefing import situation
from runs.checks.commands.environment import open_worktree
from runs.checks.gates.confinement import writes_of
from runs.coordinator.children.merging import combine
from runs.engine import clock
from runs.engine.context import StepContext
from runs.engine.exits import Cancelled, StepFailed
from runs.engine.pin import pin
from runs.engine.routing.reviewers import is_reviewer
from runs.engine.transitions import about
from runs.engine.values.called import inputs_at, values_at
from runs.engine.waits.wakeup import wake_workers
from runs.models import PendingRequest, Run, Subtask, WorkPlan
from workflows.language import Edge, Node, Workflow, dump
from workflows.language.context_grammar import ITEM
from workflows.library.entries import Entry


def unfinished_plan(context: StepContext, node_id: str) -> WorkPlan | None:
    plans = context.run.plans.divisions().filter(node_id=node_id)
    return plans.exclude(status=WorkPlan.Status.COMPLETE).last()


def dispatch(context: StepContext, plan: WorkPlan, at_once: int | None = None) -> list[Subtask]:
    """Start the subtasks whose predecessors are ready, while fewer than ``at_once`` work.

    Returns them all, in plan order.
    """
    context.lease.raise_if_stopped()
    open_worktree(context)  # Before anything is journalled: a retry starts without one.
    if plan.status == WorkPlan.Status.PLANNED:
        plan.status, plan.base_commit = WorkPlan.Status.DISPATCHING, context.run.head_commit
        plan.context = situation(context)
        with context.lease.fenced():
            plan.save()
    subtasks = {subtask.key: subtask for subtask in plan.subtasks.select_related("child")}
    ready = {key for key, subtask in subtasks.items() if subtask.is_ready}
    due = [each for each in subtasks.values() if not each.child and ready >= set(each.depends_on)]
    # Merges come last, as one may need an agent. The worktree can hold only one at a time,
    # so a merge that was interrupted goes on before any other begins.
    due.sort(key=lambda each: (len(each.depends_on) > 1, _begun(each) not in context.journal))
    if at_once is not None:
        due = due[: max(0, at_once - len(_working(subtasks.values())))]
    for subtask in due:
        if len(subtask.depends_on) > 1:
            context.journal.once(_begun(subtask), lambda: True)
        _start_child(context, plan, subtask, [subtasks[key] for key in subtask.depends_on])
    return list(subtasks.values())


def await_children(context: StepContext, plan: WorkPlan, failure_code: str) -> list[Subtask]:
    """Return the subtasks once all are ready. After one fails the others finish, for a retry."""
    subtasks = await_ends(context, plan)
    if causes := failures_of(subtasks):
        raise StepFailed(failure_code, f"{causes}\n\nRetry keeps the parts that finished.")
    return subtasks


def await_ends(context: StepContext, plan: WorkPlan) -> list[Subtask]:
    """Return the subtasks once no child is at work, however each has ended."""
    subtasks = dispatch(context, plan)
    wait_for(context, plan, subtasks)
    return subtasks


def wait_for(context: StepContext, plan: WorkPlan, subtasks: list[Subtask]) -> None:
    """Park the run if a child is at work. The end of any wakes it."""
    what = "attempts" if plan.kind == WorkPlan.Kind.ATTEMPTS else "parts"
    if working := [str(child.pk) for child in _working(subtasks)]:
        context.park(
            f"children:{context.step.requests.count()}",
            PendingRequest.Kind.CHILD_WORK,
            f"{sum(subtask.is_ready for subtask in subtasks)} of {len(subtasks)} {what} are done.",
            {"children": working, "work_plan_id": plan.pk},
        )


def _working(subtasks: Iterable[Subtask]) -> list[Run]:
    return [each.child for each in subtasks if each.child and not each.child.ended_at]


def failures_of(subtasks: list[Subtask]) -> str:
    failed = (each.child for each in subtasks if each.child and not each.is_ready)
    return "\n\n".join(f'"{child.title}": {child.status_message}' for child in failed)


def complete(context: StepContext, plan: WorkPlan, joined_output: str) -> None:
    """Close the plan with its step. The step closes once, so there is one ready event."""

    def write() -> None:
        _stop_if_cancelled(context)
        plan.status, plan.tree_hash = WorkPlan.Status.COMPLETE, context.run.tree_hash
        plan.joined_output = joined_output
        plan.save()
        context.emit(
            "workflow.step",
            status="child_work_ready",
            workPlanId=plan.pk,
            joinedOutput=joined_output,
            treeHash=plan.tree_hash,
        )
        if plan.kind in (WorkPlan.Kind.COORDINATED, WorkPlan.Kind.COMPOSED):
            context.emit(
                "coordinator.assembly_completed", workPlanId=plan.pk, treeHash=plan.tree_hash
            )

    context.on_close.append(write)


def join_reports(subtasks: list[Subtask]) -> str:
    """In the order of the plan, whatever the order in which they finished."""
    return "\n\n".join(
        f"{subtask.heading}\n\n{subtask.child.status_message}"
        for subtask in subtasks
        if subtask.child
    )


def _begun(subtask: Subtask) -> str:
    return f"begun:{subtask.pk}"


def _start_child(
    context: StepContext, plan: WorkPlan, subtask: Subtask, predecessors: list[Subtask]
) -> None:
    run = context.run
    base = combine(context, predecessors) if predecessors else plan.base_commit
    tree = run.tree_hash if base == run.head_commit else context.bench.repository.tree_of(base)
    item = {} if subtask.item is None else {ITEM: subtask.item}
    child = Run(
        project=run.project,
        parent=run,
        task=f"{subtask.title}\n\n{subtask.scope}".strip(),
        inputs=inputs_at(run, plan.node_id),
        context=values_at(run, plan.node_id) | item,
        model=run.model,
        created_by=run.created_by,
        auto_approve_tools=run.auto_approve_tools,
        budget_id=run.budget_id,
        target_branch=run.target_branch,
        base_commit=base,
        base_tree=tree,
        head_commit=base,
        tree_hash=tree,
        claimable_at=clock.now(),
    )
    pin(child, _one_step_workflow(context, plan, subtask))
    with context.lease.fenced():
        _stop_if_cancelled(context)
        child.save()
        subtask.child = child
        subtask.save(update_fields=["child"])
        context.emit("subtask.dispatched", **about(subtask))
        wake_workers()


def _stop_if_cancelled(context: StepContext) -> None:
    """The caller holds the run's row, so a cancellation comes wholly before its write or after."""
    if context.lease.row.exclude(cancel_requested_at=None).exists():
        raise Cancelled


def _one_step_workflow(context: StepContext, plan: WorkPlan, subtask: Subtask) -> Entry:
    """A branch runs as it is drawn. Any other subtask runs under the node of its plan."""
    is_branch = plan.kind == WorkPlan.Kind.FAN
    drawn = (
        subtask.branch_in(context.workflow) if is_branch else context.workflow.node(plan.node_id)
    )
    prompt = "" if plan.kind == WorkPlan.Kind.COMPOSED else drawn.prompt
    for written, path in zip(drawn.declared_output_paths, subtask.output_paths, strict=False):
        prompt = prompt.replace(written, path)  # Filled in later, its values would be fenced.
    work = Node(
        id="work",
        type="prompt",
        label=drawn.label,
        role="review" if is_reviewer(drawn) else "",
        prompt=prompt,
        charter=drawn.charter,
        variant=drawn.variant,
        brainstorm=drawn.brainstorm,
        outputs=drawn.outputs,
        writes=writes_of(drawn),
        agent=subtask.agent_name,
        timeout=drawn.timeout,
        retries=drawn.retries,
        **drawn.over(context.workflow).as_keywords(),
    )
    workflow = Workflow(
        id=context.workflow.id,
        name=context.workflow.name,
        start=work.id,
        nodes=(work, Node(id="done", type="terminal")),
        edges=(Edge(work.id, "done"),),
        land=False,
    )
    return Entry.from_text(dump(workflow), context.run.workflow_source)
