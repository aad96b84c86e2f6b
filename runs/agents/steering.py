from projects.prompts import render_prompt
from runs.engine.context import StepContext
from runs.models import Steering


def hear_steering(context: StepContext) -> list[str]:
    texts = []
    for steering in unheard_steering(context):
        with context.journal.saving(f"steered:{steering.pk}", True):
            context.emit("agent.steered", steeringId=steering.pk, kind=steering.kind)
        texts.append(render_prompt("steering", steering=steering))
    return texts


def unheard_steering(context: StepContext) -> list[Steering]:
    """What people have said to this run or its parent, and this agent has not yet heard."""
    said = Steering.objects.filter(run__in=[context.run.pk, context.run.parent_id])
    return [each for each in said if f"steered:{each.pk}" not in context.journal]
