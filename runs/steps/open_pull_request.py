from runs.engine.context import Result, StepContext
from runs.models import Step


def perform(context: StepContext) -> Result:
    return Result(
        output="No pull request was opened: the project is not connected to GitHub.",
        status=Step.Status.SKIPPED,
    )
