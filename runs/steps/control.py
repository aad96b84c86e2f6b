"""The steps that only steer a run: a condition, the way into a called workflow, and an end."""

from functools import partial

from runs.agents.remembering.promotions import enact_promotions
from runs.coordinator.children.revisions import retain
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.engine.exits import StepFailed
from runs.engine.values.called import replacing
from runs.engine.values.filling import Values
from runs.engine.values.inputs import checked_inputs
from runs.wording import excerpt
from workflows.language.context.conditions import holds, operator_of
from workflows.language.context.references import as_text
from workflows.language.context.values import InvalidValue


def perform_condition(context: StepContext) -> Result:
    """Test one value of the context."""
    node, values = context.node, Values(context)
    actual, operator, expected = values.get(node.key), operator_of(node), values.in_text(node.value)
    test = excerpt(f"{node.key} {operator.replace('_', ' ')} {expected}".strip(), 200)
    try:
        answer = holds(operator, actual, expected)
    except InvalidValue as error:
        raise StepFailed("condition_invalid", f'To test "{test}", each side {error}.') from error
    found = "not set" if actual is None else excerpt(as_text(actual), 200)
    return Result("yes" if answer else "no", f'Tested "{test}". The value is {found}.')


def perform_workflow(context: StepContext) -> Result:
    """Give the called workflow its inputs. Its nodes follow this one, in the run's own graph."""
    run, node, workflow = context.run, context.node, context.workflow
    inputs = checked_inputs(workflow.called[node.id], Values(context).inputs(node.inputs or {}))
    calls = [*workflow.calls_around(node.id), node]
    run.context = replacing(run.context, calls, scrub(inputs))
    return Result()


def perform_terminal(context: StepContext) -> Result:
    """Routing reads the run's outcome from the node. A child first hands in its work."""
    if context.run.parent_id:
        retain(context.bench.repository, context.run)
    else:
        context.on_close.append(partial(enact_promotions, context))
    return Result()
