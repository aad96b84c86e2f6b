"""What an agent remembers as it starts a conversation."""

from dataclasses import replace

from memory.context.block import MAX_CHARACTERS, Block
from memory.context.compiler import Compiled, compile_context
from memory.scribe.filing import catch_up
from projects.squads.models import Member
from runs.engine.context import StepContext


def recall(context: StepContext, member: Member) -> Compiled:
    run = context.run
    if context.options.bypass_memory:
        return Compiled(Block([]))
    if context.step.kind != "scribe":  # Runs that end together would all file each other's logs.
        catch_up(context.project)
    compiled = compile_context(
        context.project,
        member.name,
        f"{run.task}\n{context.step.feedback}",
        run_id=run.pk,
        is_child=run.parent_id is not None,
    )
    compiled.block = replace(compiled.block, is_terse=bool(context.options.terse))
    return compiled


def announce_recall(context: StepContext, compiled: Compiled) -> None:
    if compiled.included or compiled.omitted_counts:
        context.emit(
            "memory.context",
            agentName=context.step.agent_name,
            included=compiled.included,
            omitted=compiled.omitted,
            omittedCount=compiled.omitted_counts.total(),
            omittedCounts=dict(compiled.omitted_counts),
            characters=len(compiled.block.text),
            budget=MAX_CHARACTERS,
        )
