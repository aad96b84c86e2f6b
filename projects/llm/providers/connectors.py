"""How each provider's pydantic-ai model is built.

Each SDK takes a second or more to import, so it is imported by the first call that needs it.
Each has its retries turned off: the engine waits and retries, where that survives a restart.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from httpx2 import AsyncClient
    from openai import AsyncOpenAI
    from pydantic_ai.models import Model

    from projects.llm.providers.selection import ModelSpec

Connector = Callable[["ModelSpec", "AsyncClient"], "Model"]

OPENAI_URL = "https://api.openai.com/v1"


def anthropic(spec: ModelSpec, http: AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        base_url=spec.base_url, api_key=spec.key, http_client=http, max_retries=0
    )
    return AnthropicModel(
        spec.model,
        provider=AnthropicProvider(anthropic_client=client),
        # Breakpoints on blocks, unlike the top-level switch, also pass through gateways.
        settings=AnthropicModelSettings(
            anthropic_cache_tool_definitions=True,
            anthropic_cache_instructions=True,
            anthropic_cache_messages=True,
        ),
    )


def openai(spec: ModelSpec, http: AsyncClient) -> Model:
    """Newer models reason with tools only on the Responses API, which a gateway may lack."""
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(base_url=spec.base_url, api_key=spec.key, http_client=http, max_retries=0)
    provider = OpenAIProvider(openai_client=client)
    if spec.base_url == OPENAI_URL:
        return OpenAIResponsesModel(spec.model, provider=provider)
    profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenAIChatModel(spec.model, provider=provider, profile=profile)


def google(spec: ModelSpec, http: AsyncClient) -> Model:
    from google.genai import Client
    from google.genai.types import HttpOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    from projects.base.outbound import ssl_context

    options = HttpOptions(
        base_url=spec.base_url,
        httpx_async_client=http,
        timeout=int((http.timeout.read or 0) * 1000),
        # Without these the SDK loads the certificate store anew for transports we never use.
        client_args={"verify": ssl_context()},
        async_client_args={"ssl": ssl_context()},
    )
    client = Client(vertexai=False, api_key=spec.key, http_options=options)
    return GoogleModel(spec.model, provider=GoogleProvider(client=client))


def ollama(spec: ModelSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.ollama import OllamaProvider

    # Ollama announces its address without the path of its chat-completions API.
    url = spec.base_url if urlsplit(spec.base_url).path else f"{spec.base_url}/v1"
    return OllamaModel(
        spec.model,
        provider=OllamaProvider(openai_client=_third_party_client(url, spec.key, http)),
        profile=OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True),
    )


def compatible(spec: ModelSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    return OpenAIChatModel(
        spec.model,
        provider=OpenAIProvider(openai_client=_third_party_client(spec.base_url, spec.key, http)),
        # Keep to the part of the protocol that every such server knows.
        profile=OpenAIModelProfile(
            openai_chat_streaming_requires_finish_reason=True,
            openai_chat_supports_max_completion_tokens=False,
            openai_supports_strict_tool_definition=False,
        ),
    )


def _third_party_client(url: str, key: str, http: AsyncClient) -> AsyncOpenAI:
    """OpenAI's SDK, without the key, account and headers that the environment holds for OpenAI."""
    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=url, api_key=key or "none", http_client=http, max_retries=0)
    client.organization = client.project = None
    client._custom_headers = {}  # Filled from OPENAI_CUSTOM_HEADERS, with no public way to decline.
    return client
