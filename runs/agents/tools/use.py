"""Carrying out tool calls, and journalling their results."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import cache, partial
from io import StringIO
from itertools import takewhile
from typing import cast

from pydantic_ai.messages import BinaryContent, ToolCallPart

from projects.base.connections import release_connection
from projects.base.faults import FaultPoint
from projects.llm.providers.tool_calls import InvalidArguments, read_arguments, screened_call
from runs.agents.guidance.hearing import reach_named
from runs.agents.tools.background import stop_if_forbidden
from runs.agents.tools.base import PAGE_CHARACTERS, Call, Result, Tool, ToolError
from runs.agents.tools.conversation import ReadOutput, is_from_the_web, page_of
from runs.agents.tools.files.access import Files, Reader
from runs.agents.tools.tables import as_tsv
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.engine.waits.disk_space import wait_for_disk_space
from runs.guardrails.models import Stage
from runs.guardrails.screening import Blocked, Screen
from runs.wording import excerpt
from runs.workspace.files import OutsideWorktree
from runs.workspace.sandbox.failures import keeping_failures

EVENT_CHARACTERS = 4000
READING_THREADS = 4
_REFUSALS = (ToolError, OutsideWorktree, Blocked)
# An edit has to quote a file exactly as it is.
_VERBATIM = ("read_file", "read_output")


def use_tool(
    context: StepContext, tools: Sequence[type[Tool]], key: str, part: ToolCallPart
) -> str:
    stop_if_forbidden(context)
    if f"result:{key}" not in context.journal:
        call, screen = Call(context, key), Screen(context)
        _announce(call, screen, part)
        _record(call, screen, part, lambda: _parse(context, screen, tools, part).run(call))
    return result_for_model(context, key)


def result_for_model(context: StepContext, key: str) -> str:
    """A call's result as the model sees it: bounded, with a way to page through the rest."""
    output: str = context.journal[f"result:{key}"]
    if len(output) <= PAGE_CHARACTERS:
        return output
    if context.node.type != "action":
        ReadOutput.call_for(context)
    if is_from_the_web(output):  # It is read from the top, and its end is only menus.
        return f'{page_of(output, 0)}\n[Read on with read_output(output_id="{key}").]'
    return (
        f"{keeping_failures(output, PAGE_CHARACTERS, with_offsets=True)}\n"
        f'[Of {len(output):,} characters. Page through them with read_output(output_id="{key}").]'
    )


def image_of(context: StepContext, key: str) -> BinaryContent | None:
    """The image that came with a call's result, if one did."""
    if f"image:{key}" not in context.journal:
        return None
    return BinaryContent.from_data_uri(context.journal[f"image:{key}"])


def read_together(
    context: StepContext, tools: Sequence[type[Tool]], calls: Iterable[tuple[str, ToolCallPart]]
) -> None:
    """Carry out side by side the reads that ``calls`` begin with, and journal them in order.

    ``use_tool`` then finds their results. Only the reading leaves this thread.
    """
    readers = {tool.name for tool in tools if issubclass(tool, Reader)}
    reads = takewhile(lambda each: each[1].tool_name in readers, calls)
    due = [(Call(context, key), p) for key, p in reads if f"result:{key}" not in context.journal]
    if len(due) < 2:
        return
    screen, files = Screen(context), cache(partial(Files, context))
    with ThreadPoolExecutor(READING_THREADS) as threads:
        readings: list[Future[str | Result]] = []
        for call, part in due:
            _announce(call, screen, part)
            try:
                reader = cast(Reader, _parse(context, screen, tools, part))
                # The copy of the context has our file locks, for git to inherit.
                readings.append(threads.submit(copy_context().run, reader.read, files()))
            except (*_REFUSALS, OSError) as error:
                readings.append(Future())
                readings[-1].set_exception(error)
        release_connection()
        for (call, part), reading in zip(due, readings, strict=True):
            _record(call, screen, part, reading.result)


def _announce(call: Call, screen: Screen, part: ToolCallPart) -> None:
    context = call.context
    context.lease.raise_if_stopped()
    arguments = {
        name: excerpt(str(value), EVENT_CHARACTERS)
        for name, value in screen.shown(scrub(part.args_as_dict()), Stage.TOOL_REQUEST).items()
    }
    context.announce("tool.call", call.key, **_about(call, part), arguments=arguments)


def _parse(
    context: StepContext, screen: Screen, tools: Sequence[type[Tool]], part: ToolCallPart
) -> Tool:
    allowed = screened_call(part, partial(screen.tool_request, part.tool_name))
    by_name = {tool.name: tool for tool in tools}
    if (tool := by_name.get(part.tool_name)) is None:
        raise ToolError(f"This step has no such tool. It has: {', '.join(by_name) or 'none'}.")
    try:
        parsed = read_arguments(allowed, tool)
    except InvalidArguments as invalid:
        tool.call_for(context)  # The model may have had only its name to go by.
        takes = ", ".join(tool.definition().parameters_json_schema.get("properties", ()))
        raise ToolError(
            f"Invalid arguments, so nothing ran. {invalid}. {tool.name} takes {takes or 'none'}."
        ) from invalid
    reach_named(context, parsed.touched_paths())
    return parsed


def _record(
    call: Call, screen: Screen, part: ToolCallPart, run: Callable[[], str | Result]
) -> None:
    context = call.context
    try:
        event, given = "tool.result", run()
    except _REFUSALS as error:
        event, given = "tool.error", f"Error: {error}"
    except OSError as error:
        wait_for_disk_space(context)
        event, given = "tool.error", f"Error: {error.strerror}."
    FaultPoint.TOOL_RAN.reach(part.tool_name)
    result = given if isinstance(given, Result) else Result(given)
    is_for_model = context.node.type != "action"
    if is_for_model and context.options.tsv_tool_results and part.tool_name not in _VERBATIM:
        result = replace(result, text=as_tsv(result.text))
    result = _screened(screen, result)
    with context.journal.saving(f"result:{call.key}", _numbered(result) + result.note):
        if picture := result.picture:
            image = BinaryContent(picture.data, media_type=picture.media_type)
            context.journal.save(f"image:{call.key}", image.data_uri)
        output = keeping_failures(screen.shown(result.text) + result.note, EVENT_CHARACTERS)
        context.emit(event, **_about(call, part), output=output)


def _screened(screen: Screen, result: Result) -> Result:
    """If it is blocked, the agent is told so and goes on."""
    try:
        text = screen.prompt(scrub(result.text), "a tool result")
    except Blocked as blocked:
        return Result(f"[{blocked.message}]")
    if result.picture and not screen.allows_images:
        return Result(text, note=" [It is not shown: this step's guardrails cannot screen it.]")
    return replace(result, text=text)


def _numbered(result: Result) -> str:
    if not result.first_line:
        return result.text
    lines = enumerate(StringIO(result.text, newline="\n"), result.first_line)
    return "".join(f"{number}\t{line}" for number, line in lines)


def _about(call: Call, part: ToolCallPart) -> dict[str, str]:
    context = call.context
    return {"callId": f"{context.step.pk}:{context.scope}{call.key}", "toolName": part.tool_name}
