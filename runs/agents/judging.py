"""A turn that reads the work, cannot change it, and ends in a typed verdict."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, Field

from projects.squads.models import Member
from runs.agents.briefing import brief
from runs.agents.loop import take_turn
from runs.agents.tools.base import Tool
from runs.engine.context import StepContext
from runs.engine.environment import open_worktree


class Verdict(BaseModel):
    feedback: str = Field(
        min_length=1,
        description="What you checked and found. For rework: what to change, and where.",
    )


V = TypeVar("V", bound=Verdict)


def judge(
    context: StepContext,
    member: Member,
    template: str,
    tools: Sequence[type[Tool]],
    verdict: type[V],
) -> V:
    open_worktree(context)
    answer = take_turn(context, brief(context, member, template, tools, verdict))
    # With no sandbox, a reviewer's command could have written after all.
    context.bench.worktree.restore(context.run.head_commit)
    return verdict.model_validate_json(answer)
