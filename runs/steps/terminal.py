from runs.children.revisions import retain
from runs.engine.context import Result, StepContext


def perform(context: StepContext) -> Result:
    """Routing reads the run's outcome from the node. A child first hands in its work."""
    if context.run.parent_id:
        retain(context.bench.repository, context.run)
    return Result()
