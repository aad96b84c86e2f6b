"""One streamed model call, made from ordinary synchronous code.

Each call runs an event loop of its own on the calling thread, a short slice at a time. Between
slices no loop is running, so the callbacks may use the ORM, and threads share no connection pool.
"""

import asyncio
import string
import threading
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import cast

import httpx2
from django.conf import settings
from django.utils.module_loading import import_string
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelConnectionError
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from projects.providers.catalog import PROVIDERS
from projects.providers.connectors import ssl_context
from projects.providers.failures import Kind, ProviderError, explain
from projects.providers.selection import ModelSpec

__all__ = ["Interrupted", "Kind", "ProviderError", "request"]

CONNECT_SECONDS = 10
SLICE_SECONDS = 0.25
LONGEST_HELD_WORD = 500

_WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
# Threads that import an SDK at the same moment can see its modules half made.
_connecting = threading.Lock()


class Interrupted(Exception):
    """``should_stop`` said so. The connection is closed and the partial answer is dropped."""


def request(
    spec: ModelSpec,
    messages: list[ModelMessage],
    tools: list[ToolDefinition],
    *,
    on_text: Callable[[str], None] = lambda text: None,
    on_unfinished: Callable[[ModelResponse], object] = lambda response: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> ModelResponse:
    """Ask once, with no retries. Raises ``ProviderError``, ``Interrupted`` or what a callback did.

    A response that reached the output limit or a content filter is returned, since it was paid
    for; its ``finish_reason`` says so. One that had begun and was then broken off is paid for
    too, so ``on_unfinished`` is given what there is of it.
    """
    if should_stop():
        raise Interrupted
    if spec.is_agent:
        ask_agent = import_string(settings.CODING_AGENT_CLIENT)
        return cast(ModelResponse, ask_agent(spec, messages, tools, on_unfinished, should_stop))
    text = _TextBuffer()
    try:
        response = _wait_for(_answer(spec, messages, tools, text), text, on_text, should_stop)
    except Exception:
        if text.stream and (begun := text.stream.get()).parts:
            # Providers count the output only at its end.
            on_unfinished(replace(begun, usage=replace(begun.usage, output_tokens=0)))
        raise
    if text.pending:
        on_text(text.pending)
    return response


def _wait_for(
    answer: Coroutine[None, None, ModelResponse],
    text: "_TextBuffer",
    on_text: Callable[[str], None],
    should_stop: Callable[[], bool],
) -> ModelResponse:
    # Leaving the runner cancels an unfinished call, which closes its connection.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        call = runner.get_loop().create_task(answer)
        while True:
            runner.run(asyncio.wait([call], timeout=SLICE_SECONDS))
            if call.done():
                break
            if should_stop():
                raise Interrupted
            if words := text.take_whole_words():
                on_text(words)
    return call.result()


class _TextBuffer:
    def __init__(self) -> None:
        self.pending = ""
        self.stream: StreamedResponse | None = None

    def take_whole_words(self) -> str:
        """Hold back a last word that may be unfinished: half a secret could not be masked."""
        words = self.pending.rstrip(_WORD_CHARACTERS)
        if len(self.pending) - len(words) > LONGEST_HELD_WORD:
            words = self.pending
        self.pending = self.pending[len(words) :]
        return words


async def _answer(
    spec: ModelSpec, messages: list[ModelMessage], tools: list[ToolDefinition], text: _TextBuffer
) -> ModelResponse:
    timeout = httpx2.Timeout(settings.AGENTWEAVER_MODEL_TIMEOUT_SECONDS, connect=CONNECT_SECONDS)
    try:
        with _connecting:
            http = httpx2.AsyncClient(verify=ssl_context(), timeout=timeout)
        async with http:
            return await _stream(spec, http, messages, tools, text)
    except Exception as error:
        # The SDK's own exception may quote the key, so it is not chained.
        raise explain(error, spec) from None


def _reasoning(spec: ModelSpec) -> ModelSettings:
    """pydantic-ai knows which hosted models reason, and how to ask. Other servers are just told."""
    name = "thinking" if PROVIDERS[spec.provider].hosted else "openai_reasoning_effort"
    return cast(ModelSettings, {name: spec.effort} if spec.effort else {})


async def _stream(
    spec: ModelSpec,
    http: httpx2.AsyncClient,
    messages: list[ModelMessage],
    tools: list[ToolDefinition],
    text: _TextBuffer,
) -> ModelResponse:
    provider = PROVIDERS[spec.provider]
    with _connecting:
        model = provider.connect(spec, http)
    limit = settings.AGENTWEAVER_MODEL_MAX_OUTPUT_TOKENS or provider.max_output_tokens
    async with model_request_stream(
        model,
        messages,
        model_settings=ModelSettings(max_tokens=limit) | _reasoning(spec),
        model_request_parameters=ModelRequestParameters(
            function_tools=tools, allow_text_output=True
        ),
    ) as stream:
        text.stream = stream
        async for event in stream:
            match event:
                case PartStartEvent(part=TextPart(content=new)):
                    text.pending += new
                case PartDeltaEvent(delta=TextPartDelta(content_delta=new)):
                    text.pending += new
        response = stream.get()
    finished = response.finish_reason or (response.provider_details or {}).get("finish_reason")
    if not finished:
        raise ModelConnectionError(spec.model, "The stream ended early", phase="read")
    return response
