from typing import TypeVar

from projects.squads.binding import built_in_member
from runs.agents.briefs.brief import Output
from runs.agents.briefs.briefing import brief
from runs.agents.conversing import converse, judge
from runs.agents.tools import COORDINATING
from runs.agents.tools.memory import SendMessage
from runs.checks.commands.environment import check_out
from runs.engine.context import StepContext

T = TypeVar("T", bound=Output)


def consult(
    context: StepContext, subject: str, output: type[T], constraints: object = None, **facts: object
) -> T:
    """A conversation of the Coordinator. It may read the repository, and it ends in ``output``."""
    member = built_in_member(context.project, "coordinator")
    template = f"coordinator/{subject}"
    return judge(
        context.within(subject), member, template, COORDINATING, output, constraints, **facts
    )


def consult_before_setup(
    context: StepContext, subject: str, output: type[T], constraints: object, **facts: object
) -> T:
    """The same with tools that change no file, for which the project need not be set up.

    Consulted again in a later step, it goes on with this conversation.
    """
    context, member = context.within(subject), built_in_member(context.project, "coordinator")
    check_out(context)
    tools = [tool for tool in COORDINATING if tool is not SendMessage]
    template = f"coordinator/{subject}"
    told = brief(
        context, member, template, tools, output, constraints, is_kept_in_run=True, **facts
    )
    return output.model_validate_json(converse(context, told))
