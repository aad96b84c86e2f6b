from runs.agents.readiness import require_options
from runs.coordinator import matching
from runs.coordinator.planning import Plan, decompose, save_plan
from runs.coordinator.shapes import builds_and_tests, producer_of
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.engine.pin import PIN_FIELDS, pin
from runs.models import WorkPlan
from runs.values.inputs import seed

UNTESTED = (
    "This is work on code, and the workflow that was asked for has no Build & Test. "
    "The project's checks still run before anything lands."
)


def perform(context: StepContext) -> Result:
    """Choose the workflow and plan the work. The pin and the plan are saved together."""
    run = context.run
    choice = matching.requested(run) if run.is_pinned else matching.match(context)
    draft = _plan_for(context, choice)
    untested = (draft or choice).produces_code and not builds_and_tests(choice.workflow)
    if untested and not run.is_pinned:
        choice, untested = matching.match(context.within("again"), for_code=True), False
        draft = _plan_for(context, choice)

    def save() -> None:
        pin(run, choice.entry)
        seed(run, choice.workflow)
        run.save(update_fields=[*PIN_FIELDS, "inputs", "context"])
        coordination = run.coordination
        coordination.workflow_reason = scrub(choice.reason)
        coordination.borrows_roles = coordination.borrows_roles or choice.is_fallback
        coordination.warning = UNTESTED if untested else ""
        coordination.save()
        context.emit(
            "coordinator.workflow_selected",
            workflowId=run.workflow_id,
            workflowName=run.workflow_name,
            reason=choice.reason,
            warning=coordination.warning,
        )
        if draft and (producer := producer_of(choice.workflow)):
            save_plan(context, producer, WorkPlan.Kind.COORDINATED, draft.reason, draft.subtasks)

    context.on_close.append(save)
    parts = [f"- {part.title} ({part.agent})" for part in draft.subtasks] if draft else []
    return Result(output="\n".join([f"Workflow: {choice.workflow.name}.", *parts]))


def _plan_for(context: StepContext, choice: matching.Choice) -> Plan | None:
    require_options(context.run, choice.workflow)
    if producer_of(choice.workflow) is None:
        return None
    return decompose(context, "", "coordinator_decomposition_unverified")
