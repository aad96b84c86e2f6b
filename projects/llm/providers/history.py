"""A conversation as one model can be sent it, whichever models gave its answers.

The result depends on the messages alone, so each request still extends the one before it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

NO_ANSWER = "(No answer.)"
STARTS_REASONING = "starts_reasoning"
"""In a response's metadata: it was given without any earlier reasoning, and is signed for that."""

_MISTRAL = re.compile(r"(mis|mix|pix|devs|codes|magis|minis)tral", re.IGNORECASE)


def author_of(response: ModelResponse) -> str | None:
    """Our name for the model, which the client notes. Release 0.1.0 noted none."""
    return (response.metadata or {}).get("model")


def sendable(
    messages: Sequence[ModelMessage], model: str, *, drops_reasoning: bool = False
) -> list[ModelMessage]:
    starts = (n for n, each in enumerate(messages) if (each.metadata or {}).get(STARTS_REASONING))
    start = len(messages) if drops_reasoning else max(starts, default=0)
    # Nine letters and digits is Mistral's rule, which is the strictest.
    new_ids = (f"call{number:05}" for number in count())
    sent: list[ModelMessage] = []
    unanswered: list[ToolCallPart] = []
    for position, message in enumerate(messages):
        if isinstance(message, ModelResponse):
            is_own = position >= start and author_of(message) in (model, None)
            response = _with_an_answer(message if is_own else _plain(message, new_ids))
            unanswered = [] if is_own else response.tool_calls
            sent.append(response)
        elif not unanswered:
            sent.append(message)
        else:
            # Results are paired by position: some servers give every call the same id.
            parts = [
                replace(part, tool_call_id=unanswered.pop(0).tool_call_id)
                if unanswered and isinstance(part, ToolReturnPart)
                else part
                for part in message.parts
            ]
            sent.append(replace(message, parts=parts))
    if _MISTRAL.search(model):
        return [each for message in sent for each in _taking_turns(message)]
    return sent


def _taking_turns(message: ModelMessage) -> list[ModelMessage]:
    """Mistral's models refuse a user's message that follows a tool's result, or another like it."""
    if isinstance(message, ModelResponse):
        return [message]
    contents = [part.content for part in message.parts if isinstance(part, UserPromptPart)]
    if not contents:
        return [message]
    items = [item for each in contents for item in ([each] if isinstance(each, str) else each)]
    texts = [item for item in items if isinstance(item, str)]
    said = UserPromptPart("\n\n".join(texts) if texts == items else items)
    others = [part for part in message.parts if not isinstance(part, UserPromptPart)]
    if any(isinstance(part, ToolReturnPart) for part in others):
        return [ModelRequest(others), ModelResponse([TextPart("OK.")]), ModelRequest([said])]
    return [ModelRequest([*others, said])]


def _plain(response: ModelResponse, ids: Iterator[str]) -> ModelResponse:
    """Another model's reasoning is signed for that model, and its ids are in a form of its own."""
    text = [TextPart(response.text)] if response.text and response.text.strip() else []
    calls = [ToolCallPart(call.tool_name, call.args, next(ids)) for call in response.tool_calls]
    return ModelResponse([*text, *calls])


def _with_an_answer(response: ModelResponse) -> ModelResponse:
    """Providers refuse a message that is empty, and reasoning that led to nothing."""
    if not (response.tool_calls or (response.text or "").strip()):
        return ModelResponse([TextPart(NO_ANSWER)])
    if response.finish_reason != "length":
        return response
    parts = list(response.parts)
    while isinstance(parts[-1], ThinkingPart):
        parts.pop()
    return replace(response, parts=parts)
