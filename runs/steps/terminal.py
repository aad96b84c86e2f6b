from runs.engine.context import Result, StepContext


def perform(context: StepContext) -> Result:
    """Nothing is left to do. Routing reads the run's outcome from the node."""
    return Result()
