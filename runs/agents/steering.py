from projects.providers.prompts import render_prompt
from runs.engine.context import StepContext
from runs.models import Steering


def hear_steering(context: StepContext) -> list[str]:
    """What people have said to this run or its parent, and this turn has not yet heard."""
    texts = []
    for steering in Steering.objects.filter(run__in=[context.run.pk, context.run.parent_id]):
        if (key := f"steered:{steering.pk}") not in context.journal:
            with context.journal.saving(key, True):
                context.emit("agent.steered", steeringId=steering.pk, kind=steering.kind)
            texts.append(render_prompt("steering", steering=steering))
    return texts
