"""A repository that has moved is waited for. Without it there are no settings, so no checks."""

from collections.abc import Iterator
from contextlib import contextmanager

from projects.refusals import Refusal
from runs.engine.context import StepContext
from runs.engine.exits import WorktreeLost
from runs.engine.routing.required_gates import is_after_landing
from runs.models import PendingRequest


@contextmanager
def needing_repository(context: StepContext) -> Iterator[None]:
    """Neither a result nor a failure counts if the repository went during the step."""
    _wait_for_repository(context)
    try:
        yield
    except (Refusal, OSError, WorktreeLost):
        _wait_for_repository(context)
        raise
    _wait_for_repository(context)


def _wait_for_repository(context: StepContext) -> None:
    if not (context.project.is_available or is_after_landing(context.run, context.step)):
        context.park(
            f"repository:{context.step.requests.count()}",
            PendingRequest.Kind.REPOSITORY_MISSING,
            f"There is no repository at {context.project.path}. Put it back and try again, "
            "or have an owner relink it in the project's settings.",
        )
