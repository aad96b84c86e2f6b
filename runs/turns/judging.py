"""A conversation that reads the work, cannot change it, and ends in a typed output."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import Field

from projects.squads.models import Member
from runs.agents.brief import Output
from runs.agents.briefing import brief
from runs.agents.tools.base import Tool
from runs.agents.tools.shell import RunReadOnlyCommand
from runs.commands.environment import open_worktree
from runs.engine.context import StepContext
from runs.turns.conversing import converse


class Verdict(Output):
    feedback: str = Field(
        min_length=1,
        description="What you checked and found. For rework: what to change, and where.",
    )


T = TypeVar("T", bound=Output)


def judge(
    context: StepContext,
    member: Member,
    template: str,
    tools: Sequence[type[Tool]],
    output: type[T],
    constraints: object = None,
    **facts: object,
) -> T:
    open_worktree(context, "untouched" if RunReadOnlyCommand in tools else "any")
    answer = converse(
        context, brief(context, member, template, tools, output, constraints, **facts)
    )
    # With no sandbox, a reviewer's command could have written after all.
    if context.bench.worktree.clean_at != context.run.head_commit:
        context.hand_edits.set_aside()
    return output.model_validate_json(answer, context=constraints)
