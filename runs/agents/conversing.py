"""An agent's conversation as a step sees it, whoever holds it: our loop or a coding agent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from pydantic import Field

from projects.llm.providers.selection import choose_model, is_agent_name
from projects.squads.models import Member
from runs.agents.assignment import model_of, note_overruled_model
from runs.agents.briefs.brief import Brief, Output
from runs.agents.briefs.briefing import brief
from runs.agents.briefs.given import with_given
from runs.agents.built_in.loop import take_turns
from runs.agents.tools.base import Tool
from runs.checks.commands.environment import open_worktree
from runs.engine.context import StepContext


def converse(context: StepContext, brief: Brief) -> str:
    """Work until the model is done. Returns its last message, or else its output as JSON.

    Nothing that it started is left, so the files can be saved.
    """
    note_overruled_model(context)
    try:
        return _hold(context, with_given(context, brief) if brief.gets_given else brief)
    finally:
        context.bench.stop_background()


def _hold(context: StepContext, brief: Brief) -> str:
    # A conversation that our own loop began is replayed, whatever has become of its model since.
    is_ours = context.project.is_demo or "response:1" in context.journal
    if not is_ours and is_agent_name(name := model_of(context)):
        # Imported here, which spares all other conversations two SDKs' imports.
        from runs.agents.acp.conversation import CodingAgentConversation

        return CodingAgentConversation(context, brief, choose_model(name)).run()
    return take_turns(context, brief)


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
    """A conversation that reads the work, cannot change it, and ends in a typed output."""
    with only_reading(context):
        told = brief(
            context, member, template, tools, output, constraints, is_kept_in_run=False, **facts
        )
        answer = converse(context, told)
    return output.model_validate_json(answer, context=constraints)


@contextmanager
def only_reading(context: StepContext) -> Iterator[None]:
    """Open the worktree for an agent, and leave it as it was."""
    open_worktree(context, "any")
    yield
    # With no sandbox, a reviewer's command could have written after all.
    if context.bench.worktree.clean_at != context.run.head_commit:
        context.hand_edits.set_aside()
