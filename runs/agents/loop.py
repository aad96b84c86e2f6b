"""A turn of our own agent. After a crash or a wait it runs again, out of the journal."""

from pydantic import ValidationError
from pydantic_ai.messages import (
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from runs.agents.arrivals import arrivals
from runs.agents.breaker import Breaker
from runs.agents.brief import Brief
from runs.agents.compaction import respond_within_window
from runs.agents.conduct import Conduct
from runs.agents.conversation import Conversation
from runs.agents.formats import checked_json
from runs.agents.responses import screened
from runs.agents.tools.base import define, describe_invalid
from runs.agents.tools.use import use_tool
from runs.engine.context import StepContext
from runs.engine.exits import OutOfTurns


def converse(context: StepContext, brief: Brief) -> str:
    definitions = [tool.definition() for tool in brief.tools]
    if brief.output:
        definitions.append(define(brief.output.tool_name, brief.output))
    conduct = Conduct(definition.name for definition in definitions)
    conversation = Conversation(brief.system, brief.prompt, definitions)
    breaker = Breaker(context)
    limit = context.options.max_turns or context.settings.max_turns
    for turn in range(1, limit + 1):
        conversation.hear(turn, breaker.hold(turn) + arrivals(context, turn))
        response = respond_within_window(context, turn, conversation)
        response = screened(context, response, brief.output.tool_name if brief.output else "")
        reply = _reply_to(context, brief, conduct, turn, response)
        # A last word is not the last if something arrived while the model wrote it.
        if isinstance(reply, str) and (brief.output or not arrivals(context, turn + 1)):
            return reply
        parts = [] if isinstance(reply, str) else reply
        conversation.add(turn, response, parts)
        breaker.watch(response, parts)
    raise OutOfTurns(
        "turn_limit_reached",
        f"{context.step.agent_name} was not done after {limit} model calls. Continue it with a "
        "follow-up, split the task, or raise max_turns in the workflow or the project's settings.",
    )


def _reply_to(
    context: StepContext, brief: Brief, conduct: Conduct, turn: int, response: ModelResponse
) -> str | list[ModelRequestPart]:
    """The turn's result, or what to send to the model next."""
    calls = response.tool_calls
    fault = conduct.fault_in(response) or ("no_verdict" if brief.output and not calls else "")
    text, detail = (response.text or "").strip(), ""
    if brief.wants_json and not (fault or calls):
        try:
            text = checked_json(text)
        except ValueError as error:
            fault, detail = "invalid_json", str(error)
    if fault:
        correction = conduct.correct(fault, detail)
        context.announce("agent.corrected", str(turn), fault=fault, text=correction)
        return [_returning(call, correction) for call in calls] or [UserPromptPart(correction)]
    if not calls:
        return text

    parts: list[ModelRequestPart] = []
    for index, call in enumerate(calls):
        if brief.output and call.tool_name == brief.output.tool_name:
            try:
                arguments = call.args_as_json_str()
                output = brief.output.model_validate_json(arguments, context=brief.constraints)
                return output.model_dump_json()
            except ValidationError as error:
                result = conduct.correct("no_verdict", describe_invalid(error))
        else:
            # Keyed by position: some servers give every call the same id.
            result = use_tool(context, brief.tools, f"{turn}.{index}", call)
        parts.append(_returning(call, result))
    return parts


def _returning(call: ToolCallPart, content: str) -> ModelRequestPart:
    return ToolReturnPart(call.tool_name, content, call.tool_call_id)
