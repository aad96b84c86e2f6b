"""Which of the tools that an agent may use are described to its model, and from which turn on.

Every definition is paid for on every call. Tools also lead what a provider caches, so within a
conversation the list only grows, at its end, and a replay grows it in the same places.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from django.utils.functional import cached_property
from pydantic import Field

from runs.agents.briefs.brief import Brief
from runs.agents.tools.base import Call, Offer, Tool, ToolError, define
from runs.engine.context import StepContext

if TYPE_CHECKING:
    from pydantic_ai.tools import ToolDefinition

MAX_DESCRIBED = 30
"""Plug-ins' and MCP servers' tools that would go beyond this are only named."""


class LoadTools(Tool):
    """Has the tools that are only named described."""

    name = "load_tools"
    permitted: ClassVar[dict[str, type[Tool]]]
    named: ClassVar[Sequence[type[Tool]]]

    names: list[str] = Field(min_length=1)

    @classmethod
    def naming(cls, hidden: Sequence[type[Tool]], tools: Sequence[type[Tool]]) -> type[Tool]:
        class Loader(LoadTools):
            permitted, named = {tool.name: tool for tool in tools}, hidden

            @classmethod
            def definition(cls) -> "ToolDefinition":
                return cls.definition_beside(())

        return Loader

    @classmethod
    def definition_beside(cls, described: Collection[str]) -> "ToolDefinition":
        """Not cached by class as others are, since an MCP server's tools hold their step."""
        rest = (tool for tool in cls.named if tool.name not in described)
        listed = ", ".join(f"{t.name} ({t.load_hint})" if t.load_hint else t.name for t in rest)
        return replace(LoadTools.definition(), description=f"Get more tools: {listed or 'none'}")

    def run(self, call: Call) -> str:
        if unknown := [name for name in self.names if name not in self.permitted]:
            raise ToolError(
                f"This step has no {', '.join(unknown)}. It has: {', '.join(self.permitted)}."
            )
        for name in self.names:
            self.permitted[name].call_for(call.context)
        return "Loaded."


def definitions_of(
    names: Sequence[str], tools: Sequence[type[Tool]], described: Sequence["ToolDefinition"]
) -> list["ToolDefinition"]:
    """What ``names`` add to ``described``. The loader names what is left, and never changes."""
    known, by_name = {each.name for each in described}, {tool.name: tool for tool in tools}
    added = (by_name[name] for name in names if name in by_name and name not in known)
    return [
        tool.definition_beside({*known, *names})
        if issubclass(tool, LoadTools)
        else tool.definition()
        for tool in added
    ]


class Offering:
    def __init__(self, context: StepContext, brief: Brief) -> None:
        self._context, self._brief = context, brief
        offered = [tool for tool in brief.tools if tool.offered_as is not Offer.UNSAID]
        # What a skill lists, a person has chosen.
        standing = [t for t in offered if t.offered_as is Offer.DESCRIBED or brief.is_narrowed]
        self._standing = standing[:MAX_DESCRIBED]
        self._named = [tool for tool in offered if tool not in self._standing]
        self.permitted = list(brief.tools)
        """A call to any of these runs, described or not."""
        if self._named:
            loader = LoadTools.naming(self._named, brief.tools)
            self._standing.append(loader)
            self.permitted.append(loader)

    def additions(self, turn: int, described: Sequence["ToolDefinition"]) -> list["ToolDefinition"]:
        """What to put at the end of ``described`` before this turn's request."""
        journal, key = self._context.journal, f"tools:{turn}"
        known = {each.name for each in described}
        if key not in journal and f"response:{turn}" not in journal:
            tools = (tool for tool in self.permitted if tool.name not in known)
            if due := [tool.name for tool in tools if self._is_due(tool)]:
                journal.save(key, due)
        added = definitions_of(journal.get(key, []), self.permitted, described)
        if output := self._brief.output:
            added.append(define(output.tool_name, output))
        return [each for each in added if each.name not in known]

    def _is_due(self, tool: type[Tool]) -> bool:
        return tool in self._of_use or tool.is_called_for(self._context)

    @cached_property
    def _of_use(self) -> set[type[Tool]]:
        """Found once, since a tool may look in the database for its answer."""
        asked_for = (tool for tool in self._named if tool.name in self._brief.prompt)
        of_use = (tool for tool in self.permitted if tool.is_of_use(self._context))
        return {*self._standing, *asked_for, *of_use}
