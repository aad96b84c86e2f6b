"""How many tokens a model can hold."""

from functools import lru_cache

from django.conf import settings
from pydantic_ai.models import infer_model_profile

from projects.llm.providers.catalog import PROVIDERS

ASSUMED_TOKENS = 128_000


def context_window(model: str) -> int:
    """What the site sets for the model or its provider, else the published size, else a guess."""
    windows: dict[str, int] = settings.AGENTWEAVER_MODEL_CONTEXT_WINDOWS
    provider = model.partition(":")[0]
    return windows.get(model) or windows.get(provider) or _published(model) or ASSUMED_TOKENS


@lru_cache(maxsize=256)
def _published(model: str) -> int | None:
    """A server of one's own has the window that it was started with, whatever its model allows."""
    provider = PROVIDERS.get(model.partition(":")[0])
    if not (provider and provider.hosted):
        return None
    try:
        return infer_model_profile(model).get("context_window")
    except ImportError:  # pydantic-ai knows the provider, but only with the provider's own SDK.
        return None
