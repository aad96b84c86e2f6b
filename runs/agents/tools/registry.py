"""Every tool, built in or from a plug-in. Agents, action nodes and the editor all read this."""

import inspect
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from runs.agents import authoring_tools
from runs.agents.tools import conversation, files, github, install, memory, shell
from runs.agents.tools.base import Tool
from runs.agents.tools.web import browser, fetching, searching

logger = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "agentweaver.tools"
# What every provider accepts as the name of a function.
NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_-]{0,63}")

BUILT_IN: tuple[type[Tool], ...] = (
    *files.READING,
    conversation.ReadOutput,
    github.ReadGitHubItem,
    fetching.FetchPage,
    searching.SearchWeb,
    memory.SearchMemory,
    memory.SubmitDecision,
    memory.SendMessage,
    memory.AcknowledgeMessage,
    *files.WRITING,
    shell.RunCommand,
    install.InstallPackages,
    browser.Browser,
    conversation.AskQuestion,
    memory.RecordMemory,
    memory.UpdateSession,
)


@dataclass(frozen=True)
class Registry:
    tools: dict[str, type[Tool]]
    failures: dict[str, str]
    """Why each plug-in that was left out could not be used."""


@cache
def registry() -> Registry:
    """One broken plug-in stops neither the others nor the server."""
    tools = {tool.name: tool for tool in (*BUILT_IN, *authoring_tools())}
    failures = {}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name):
        try:
            tool = _plug_in(entry)
            if tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"another tool is already named {tool.name}")
        except Exception as error:
            logger.exception("The tool plug-in %s (%s) cannot be used", entry.name, entry.value)
            failures[entry.name] = f"{type(error).__name__}: {error}"
    return Registry(tools, failures)


def _plug_in(entry: EntryPoint) -> type[Tool]:
    tool = entry.load()
    if not (inspect.isclass(tool) and issubclass(tool, Tool)) or inspect.isabstract(tool):
        raise TypeError(f"{entry.value} is not a subclass of Tool with a run method")
    if not NAME.fullmatch(getattr(tool, "name", "")):
        raise ValueError("a tool needs a name of up to 64 letters, digits, _ and -")
    tool.model_json_schema()  # Raises for a parameter that no model could be told about.
    return tool


class Toolset(Sequence[type[Tool]]):
    """The registered tools that suit a duty. Read late, because plug-ins import this package."""

    def __init__(self, suits: Callable[[type[Tool]], bool], *further: type[Tool]) -> None:
        self._suits = suits
        self._further = further

    def __iter__(self) -> Iterator[type[Tool]]:
        yield from filter(self._suits, registry().tools.values())
        yield from self._further

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]
