"""What an agent uses. It makes its own model calls, so we know what it says and what we can see."""

from dataclasses import dataclass
from decimal import Decimal
from math import ceil, isfinite

from acp import schema

from projects.llm.providers.coding_agents import CodingAgent
from projects.llm.providers.usage import BYTES_PER_TOKEN

MOST_TOKENS = 10**12
MOST_DOLLARS = 10**6


@dataclass(frozen=True)
class Reading:
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost: Decimal | None
    estimated: bool


class Meter:
    """Each batch of tool calls shows a model call, which read the conversation so far."""

    def __init__(self, agent: CodingAgent) -> None:
        self.size = 0
        """The tokens of the conversation, as far as we have seen it."""
        self.charged = Decimal(0)
        """The agent's running total in dollars, at the last reading."""
        self._agent, self._total = agent, Decimal(0)
        self._read = self._written = 0

    def go_on_from(self, size: int, charged: Decimal) -> None:
        self.size, self.charged, self._total = size, charged, charged

    def told(self, text: str) -> None:
        self.size += _tokens(text)

    def wrote(self, text: str) -> None:
        self.size += _tokens(text)
        self._written += _tokens(text)

    def called(self) -> None:
        self._read += self.size

    def hear(self, update: schema.UsageUpdate) -> None:
        self.size = max(self.size, _count(update.used))
        cost = update.cost
        if cost and cost.currency == "USD" and isfinite(cost.amount):
            self._total = Decimal(f"{min(max(cost.amount, 0), MOST_DOLLARS):.8f}")

    def take(self, usage: schema.Usage | None) -> Reading:
        """What was used since the last reading, given what the agent reported for the prompt."""
        usage = usage or schema.Usage(total_tokens=0, input_tokens=0, output_tokens=0)
        cache_read, cache_write = map(_count, (usage.cached_read_tokens, usage.cached_write_tokens))
        output = _count(usage.output_tokens) + _count(usage.thought_tokens)
        # Some count cached and thinking tokens within the other two, which the total gives away.
        tokens = _count(usage.input_tokens) + cache_read + cache_write + output
        tokens = min(tokens, _count(usage.total_tokens) or tokens)
        output = min(output, tokens)
        read, is_partial = tokens - output, self._agent.counts_last_call_only and self._read > 0
        if not tokens:
            read, output = self._read + self.size, self._written
        elif is_partial:
            read, output = read + self._read, max(output, self._written)
        # A total that has fallen has started again, in a new process.
        cost = self._total - self.charged if self._total >= self.charged else self._total
        self.charged, self._read, self._written = self._total, 0, 0
        estimated = is_partial or not tokens
        return Reading(read, output, cache_read, cache_write, cost or None, estimated)


def _tokens(text: str) -> int:
    return ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def _count(reported: int | None) -> int:
    return min(max(reported or 0, 0), MOST_TOKENS)
