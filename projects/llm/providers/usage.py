"""Tokens and cost, recorded per call."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from math import ceil
from typing import TYPE_CHECKING
from uuid import UUID

from projects.llm.providers.catalog import PROVIDERS
from projects.llm.providers.models import USUAL_CACHE_READ_PERCENT, ModelCall
from projects.models import Project

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation
    from pydantic_ai.messages import (
        ModelMessage,
        ModelRequestPart,
        ModelResponse,
        ModelResponsePart,
    )
    from pydantic_ai.tools import ToolDefinition


BYTES_PER_TOKEN = 4
TOKENS_PER_PART = 4
TOKENS_PER_IMAGE = 1600


def record_call(
    project: Project | None,
    *,
    model: str,
    messages: Sequence[ModelMessage],
    response: ModelResponse,
    run_id: UUID | None = None,
    budget_id: UUID | None = None,
    step_id: int | None = None,
    conversation: str = "",
    agent_name: str = "",
) -> ModelCall:
    """Record the answer to ``messages``. A count that the server left out is estimated."""
    reported = response.usage
    usage = replace(
        reported,
        input_tokens=reported.input_tokens or estimate_tokens(messages),
        output_tokens=reported.output_tokens or estimate_tokens([response]),
        unmeasured_requests=0,
    )
    estimated = usage.total_tokens != reported.total_tokens
    own = response.metadata or {}  # A coding agent's own account of itself.
    return ModelCall.objects.create(
        project=project,
        run_id=run_id,
        budget_id=budget_id,
        step_id=step_id,
        conversation=conversation,
        agent_name=agent_name,
        model=model,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        cache_read_percent=_cache_read_percent(model, response),
        cost=own.get("cost") or _cost(model, replace(response, usage=usage)),
        estimated=estimated or own.get("estimated", False),
    )


def estimate_tokens(messages: Sequence[ModelMessage]) -> int:
    return sum(_tokens_in(part) for message in messages for part in message.parts)


def _tokens_in(part: ModelRequestPart | ModelResponsePart) -> int:
    text, images = str(getattr(part, "args", None) or ""), 0
    # Taking a result apart is slow, and each turn counts all of them.
    if part.part_kind == "tool-return" and not isinstance(part.content, str):
        text, images = part.model_response_str(), len(part.files)
    elif part.part_kind == "user-prompt" and not isinstance(part.content, str):
        texts = [each for each in part.content if isinstance(each, str)]
        text, images = "".join(texts), len(part.content) - len(texts)
    elif content := getattr(part, "content", None):
        text = str(content)
    size = ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)
    return TOKENS_PER_PART + size + images * TOKENS_PER_IMAGE


def estimate_tool_tokens(tools: Sequence[ToolDefinition]) -> int:
    text = json.dumps([(tool.description, tool.parameters_json_schema) for tool in tools])
    return len(text) // BYTES_PER_TOKEN


def listed_price(model: str, response: ModelResponse) -> PriceCalculation | None:
    """What the table of prices says of a response. It lists hosted models only."""
    provider = PROVIDERS.get(model.partition(":")[0])
    if provider is None or not provider.hosted:
        return None
    try:
        return replace(
            response, pricing_provider=provider.priced_as or response.pricing_provider
        ).cost()
    except (LookupError, ValueError):
        return None


def _cost(model: str, response: ModelResponse) -> Decimal | None:
    """What the provider says that it charged, as OpenRouter does, or else the listed price."""
    provider = PROVIDERS.get(model.partition(":")[0])
    charged = response.usage.cost if provider and provider.hosted else None
    return charged or _price(model, response)


def _price(model: str, response: ModelResponse) -> Decimal | None:
    listed = listed_price(model, response)
    # The table also lists models whose price it does not know, at zero.
    return (listed.total_price or None) if listed else None


def _cache_read_percent(model: str, response: ModelResponse) -> int:
    from pydantic_ai.usage import RequestUsage

    if not (tokens := response.usage.cache_read_tokens):
        return USUAL_CACHE_READ_PERCENT
    fresh = RequestUsage(input_tokens=tokens)
    full, cached = (
        _price(model, replace(response, usage=usage))
        for usage in (fresh, replace(fresh, cache_read_tokens=tokens))
    )
    return ceil(100 * cached / full) if full and cached else USUAL_CACHE_READ_PERCENT
