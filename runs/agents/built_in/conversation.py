"""What a model is sent in a turn: the brief, a summary of older rounds, and the recent ones."""

from dataclasses import dataclass, field, replace
from itertools import accumulate
from math import inf

from django.utils.functional import cached_property
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from projects.llm.prompts import render_prompt
from projects.llm.providers.usage import estimate_tokens, estimate_tool_tokens

RECEIVED = "Received."
"""The answer to the call with which an earlier step gave its typed result."""


@dataclass(frozen=True)
class Round:
    """A response, and what was said back to it."""

    turn: int
    response: ModelResponse
    reply: list[ModelRequestPart]
    is_hidden: bool = False

    @property
    def messages(self) -> list[ModelMessage]:
        return [self.response, ModelRequest(self.reply)]

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.messages)


def count_older(rounds: list[Round], room: float, kept: int = 1) -> int:
    """How many come before the latest ones, which are ``kept`` or as many as fit in ``room``."""
    sizes = accumulate(each.tokens for each in reversed(rounds))
    return max(len(rounds) - max(kept, sum(size <= room for size in sizes)), 0)


@dataclass
class Conversation:
    system: str
    tools: list[ToolDefinition] = field(default_factory=list)
    prompts: list[tuple[int, str]] = field(default_factory=list)
    """Each brief in full, with the turn that it came before."""
    given: list[UserPromptPart] = field(default_factory=list)
    """What the person gave with the task. It follows the brief."""
    rounds: list[Round] = field(default_factory=list)
    summary: str = ""
    heard: list[tuple[int, str]] = field(default_factory=list)
    """What was said to the agent, with the turn that it came before. It is never summarised."""
    task_turns: list[int] = field(default_factory=list)
    """The turns with which a follow-up began."""
    uncounted: int = 0
    """By how many tokens the provider's last count exceeded our estimate."""
    accepted: int = 0
    """The size of the last request that the provider took."""

    @property
    def messages(self) -> list[ModelMessage]:
        return [self._opening, *(message for each in self.rounds for message in each.messages)]

    @property
    def tokens(self) -> int:
        messages = estimate_tokens([self._opening]) + sum(each.tokens for each in self.rounds)
        return messages + estimate_tool_tokens(self.tools) + self.uncounted

    @property
    def prompt(self) -> str:
        return self.prompts[-1][1]

    def brief(self, turn: int, prompt: str, news: str) -> None:
        """The news is enough while what came before it is there. Then the prompt opens it all."""
        self.prompts.append((turn, prompt))
        self._say([news])

    def hear(self, turn: int, texts: list[str]) -> None:
        self.heard += [(turn, text) for text in texts]
        self._say(texts)

    def add(self, turn: int, response: ModelResponse, reply: list[ModelRequestPart]) -> None:
        estimate = self.tokens - self.uncounted
        self.accepted = max(estimate, response.usage.input_tokens)
        self.uncounted = self.accepted - estimate
        self.rounds.append(Round(turn, response, reply))

    def shorten(self, rounds: list[Round], summary: str = "") -> None:
        estimate = self.tokens - self.uncounted
        self.rounds, self.summary = rounds, summary or self.summary
        self.uncounted = self.uncounted * (self.tokens - self.uncounted) // estimate

    @property
    def _opening(self) -> ModelRequest:
        """What was heard for an earlier task stands before the present one, which outranks it."""
        first = self.rounds[0].turn if self.rounds else inf
        began = max((turn for turn in self.task_turns if turn <= first), default=0)
        said = [text for turn, text in self.heard if turn < began]
        said += [text for turn, text in self.prompts if turn <= first][-1:]
        since = [render_prompt("compacted", summary=self.summary)] if self.summary else []
        since += [text for turn, text in self.heard if began <= turn <= first]
        parts = [*map(UserPromptPart, said), *self.given, *map(UserPromptPart, since)]
        return ModelRequest([SystemPromptPart(self.system), *parts])

    def _say(self, texts: list[str]) -> None:
        if self.rounds and texts:
            last = self.rounds[-1]
            self.rounds[-1] = replace(last, reply=[*last.reply, *map(UserPromptPart, texts)])
