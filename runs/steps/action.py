from dataclasses import asdict
from functools import partial
from typing import Any

from pydantic_ai.messages import ToolCallPart

from projects.repository.git.command import printable
from runs.agents.scope_enforcement import confine_step
from runs.agents.tools.base import Tool, ToolError, lend_to_strangers
from runs.agents.tools.registry import registry
from runs.agents.tools.use import use_tool
from runs.checks.commands.environment import open_worktree
from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.engine.values.filling import Values
from runs.engine.values.merging import merge
from runs.guardrails.originals import mask_for_record
from runs.guardrails.screening import Screen
from runs.steps.tries import TIMED_OUT, will_try_again, within_timeout
from runs.wording import fenced
from runs.workspace.sandbox.failures import keeping_failures
from workflows.language.tools import tool_catalog

CALL = "action"
MAX_SAVED_CHARACTERS = 32_000
REPORT_CHARACTERS = 4000


def perform(context: StepContext) -> Result:
    """Call the node's tool as an agent would, and keep what it leaves in the worktree."""
    node = context.node
    open_worktree(context)
    try:
        verdict, text = "pass", _call_in_time(context)
    except ToolError as error:
        verdict, text = "error", str(error)
    _keep_files(context)
    text = Screen(context).passed_on(text)
    report = f"Called `{node.tool}`."
    if text:
        shown = fenced(keeping_failures(text, REPORT_CHARACTERS))
        report += f"\n\n{mask_for_record(context, shown)}"
    is_tried_again = verdict == "error" and will_try_again(context)
    if is_tried_again or not context.workflow.edge_for(node.id, verdict):
        code = TIMED_OUT if TIMED_OUT in context.journal else "action_failed"
        raise StepFailed(code, f'"{node.label}" failed.\n\n{report}')
    if node.save_as:
        if len(text) > MAX_SAVED_CHARACTERS and verdict == "pass":
            raise StepFailed(
                "result_too_long",
                f'"{node.label}" gave {len(text):,} characters, and the context takes '
                f"{MAX_SAVED_CHARACTERS:,} under one name. Write the result to a file instead.",
            )
        merge(context, {node.save_as: keeping_failures(text, MAX_SAVED_CHARACTERS)})
    return Result(verdict, report)


def _call_in_time(context: StepContext) -> str:
    if TIMED_OUT not in context.journal:
        try:
            with within_timeout(context):
                return _call(context)
        except StepFailed as failure:
            if failure.code != TIMED_OUT:
                raise
            context.journal.save(TIMED_OUT, failure.message)
    raise ToolError(context.journal[TIMED_OUT])


def _call(context: StepContext) -> str:
    name = context.node.tool
    spec, tool = tool_catalog().tools.get(name), registry().tools.get(name)
    if not (spec and tool and tool.is_offered_in(context.project)):
        remedy = (tool or Tool).how_to_offer
        raise StepFailed("tool_unavailable", f"The tool {name} is not available here. {remedy}")
    if tool.outlasts_run and context.run.is_step_try:
        message = f"A try leaves nothing behind, so it cannot call {name}. Run the whole workflow."
        raise StepFailed("tool_unavailable", message)
    arguments = Values(context).arguments(spec, context.node.params or {})
    lend_to_strangers(context, [tool])
    use_tool(context, [tool], CALL, ToolCallPart(name, arguments))
    result: str = context.journal[f"result:{CALL}"]
    if context.step.events.filter(type__in=("tool.error", "guardrail.blocked")).exists():
        raise ToolError(result)
    return tool.value_of(result)


def _keep_files(context: StepContext) -> None:
    run = context.run
    kept = context.journal.once("scope", partial(_confine, context))
    if kept["objection"]:
        raise StepFailed("write_out_of_scope", kept["objection"])
    context.step.wrote_files = kept["tree"] != run.tree_hash
    run.head_commit, run.tree_hash = kept["commit"], kept["tree"]


def _confine(context: StepContext) -> dict[str, Any]:
    run, label = context.run, context.step.label
    snapshot, strays, unsaved = confine_step(context, "scope", run.head_commit, label)
    if unsaved:
        raise StepFailed(*unsaved)
    objection = ""
    if strays:
        path, reason = next(iter(strays.items()))
        objection = f'"{label}" changed `{printable(path)}`. {reason}'
    return {**asdict(snapshot), "objection": objection}
