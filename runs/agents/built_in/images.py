"""Which of a conversation's images go to the model. The conversation keeps them all."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolReturnPart,
    UserPromptPart,
)

from projects.llm.providers.client import Kind, ProviderError
from runs.engine.context import StepContext

MAX_IMAGES = 20
TAKES_NONE = "[This model cannot see images. Go on without it.]"
UNSEEN = "{model} takes no images, so it works without the attached ones."
TOO_OLD = "[It is no longer shown. Read it again if you need it.]"

# llama.cpp and Ollama may say that they take no image with the status of a passing fault.
_ABOUT_IMAGES = re.compile(r"\bimages?\b|image_url|multimodal", re.IGNORECASE)


def ask_with_images(
    context: StepContext,
    model: str,
    messages: list[ModelMessage],
    ask: Callable[[list[ModelMessage]], ModelResponse],
) -> ModelResponse:
    """Few servers tell what a model takes, so one that refuses is asked again with text alone."""
    if not (_showing(messages) or _attached(messages)):
        return ask(messages)
    key = f"takes_no_images:{model[-100:]}"
    if key not in context.journal:
        try:
            return ask(_with_latest(messages))
        except ProviderError as error:
            is_in_disguise = error.kind == Kind.UNREACHABLE and _ABOUT_IMAGES.search(error.message)
            if error.kind != Kind.REFUSED and not is_in_disguise:
                raise
    response = ask(_with_none(messages))
    if key not in context.journal and _attached(messages):
        context.announce("run.warning", key, message=UNSEEN.format(model=model))
    context.journal.once(key, lambda: True)
    return response


def _showing(messages: list[ModelMessage]) -> list[ToolReturnPart]:
    parts = (part for message in messages for part in message.parts)
    results = (part for part in parts if isinstance(part, ToolReturnPart))
    return [part for part in results if not isinstance(part.content, str) and part.files]


def _attached(messages: list[ModelMessage]) -> list[UserPromptPart]:
    """Each holds a caption and an image."""
    parts = (part for part in messages[0].parts if isinstance(part, UserPromptPart))
    return [part for part in parts if not isinstance(part.content, str)]


def _with_latest(messages: list[ModelMessage]) -> list[ModelMessage]:
    room = MAX_IMAGES - len(_attached(messages))
    return _as_text(messages, _showing(messages)[::-1][room:], TOO_OLD)


def _with_none(messages: list[ModelMessage]) -> list[ModelMessage]:
    return _as_text(messages, [*_showing(messages), *_attached(messages)], TAKES_NONE)


def _words_of(part: ToolReturnPart | UserPromptPart) -> object:
    return part.model_response_str() if isinstance(part, ToolReturnPart) else part.content[0]


def _as_text(
    messages: list[ModelMessage], parts: Sequence[ToolReturnPart | UserPromptPart], note: str
) -> list[ModelMessage]:
    """With the note in place of the image of each of these parts."""
    texts = {id(part): replace(part, content=f"{_words_of(part)}\n{note}") for part in parts}
    return [
        replace(message, parts=[texts.get(id(part), part) for part in message.parts])
        if isinstance(message, ModelRequest)
        else message
        for message in messages
    ]
