"""The model providers. A new one is an entry in ``PROVIDERS``, with its ``ProviderId``."""

from dataclasses import dataclass

from projects.llm.providers import connectors
from projects.settings.schema import ProviderId


@dataclass(frozen=True, kw_only=True)
class Provider:
    id: ProviderId
    label: str
    connect: connectors.Connector
    key_variables: tuple[str, ...]
    url_variables: tuple[str, ...]
    default_url: str
    example_model: str
    max_output_tokens: int
    hosted: bool
    """A hosted provider needs a key and publishes its prices. Any other is unpriced."""


PROVIDERS: dict[str, Provider] = {
    provider.id: provider
    for provider in [
        Provider(
            id="anthropic",
            label="Anthropic",
            connect=connectors.anthropic,
            key_variables=("ANTHROPIC_API_KEY",),
            url_variables=("ANTHROPIC_BASE_URL",),
            default_url="https://api.anthropic.com",
            example_model="claude-sonnet-5-5",
            max_output_tokens=32_000,
            hosted=True,
        ),
        Provider(
            id="openai",
            label="OpenAI",
            connect=connectors.openai,
            key_variables=("OPENAI_API_KEY",),
            url_variables=("OPENAI_BASE_URL",),
            default_url=connectors.OPENAI_URL,
            example_model="gpt-6.2-sol",
            max_output_tokens=16_384,
            hosted=True,
        ),
        Provider(
            id="google",
            label="Google",
            connect=connectors.google,
            key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
            url_variables=("GOOGLE_GEMINI_BASE_URL",),
            default_url="https://generativelanguage.googleapis.com",
            example_model="gemini-3.8-flash",
            max_output_tokens=32_000,
            hosted=True,
        ),
        Provider(
            id="ollama",
            label="Ollama",
            connect=connectors.ollama,
            key_variables=("OLLAMA_API_KEY",),
            url_variables=("OLLAMA_BASE_URL",),
            default_url="http://localhost:11434/v1",
            example_model="qwen3-coder:30b",
            max_output_tokens=8_192,
            hosted=False,
        ),
        Provider(
            id="compatible",
            label="OpenAI-compatible server",
            connect=connectors.compatible,
            key_variables=("AGENTWEAVER_MODEL_API_KEY",),
            url_variables=("AGENTWEAVER_MODEL_BASE_URL",),
            default_url="",
            example_model="NAME",
            max_output_tokens=8_192,
            hosted=False,
        ),
    ]
}
