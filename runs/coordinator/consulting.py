from typing import TypeVar

from projects.squads.binding import built_in_member
from runs.agents.briefs.brief import Output
from runs.agents.conversing import judge
from runs.agents.tools import READING
from runs.engine.context import StepContext

T = TypeVar("T", bound=Output)


def consult(
    context: StepContext, subject: str, output: type[T], constraints: object = None, **facts: object
) -> T:
    """A conversation of the Coordinator. It may read the repository, and it ends in ``output``."""
    member = built_in_member(context.project, "coordinator")
    template = f"coordinator/{subject}"
    return judge(context.within(subject), member, template, READING, output, constraints, **facts)
