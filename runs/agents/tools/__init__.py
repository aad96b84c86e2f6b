"""The tools that each duty has. A new one is a ``Tool`` subclass, listed in ``registry``."""

from collections.abc import Sequence

from runs.agents.tools.background import WatchCommand
from runs.agents.tools.base import Call, Tool, ToolError
from runs.agents.tools.memory import PromoteDecision
from runs.agents.tools.registry import Toolset
from runs.agents.tools.shell import RunAgentCommand, RunCommand, RunReviewCommand
from runs.agents.tools.web.browser import Browser

__all__ = ["COORDINATING", "READING", "REVIEWING", "WRITING", "Call", "Tool", "ToolError", "Tools"]

Tools = Sequence[type[Tool]]

READING: Tools = Toolset(lambda tool: tool.for_reviewers)
COORDINATING: Tools = Toolset(lambda tool: tool.for_reviewers, PromoteDecision)
REVIEWING: Tools = Toolset(lambda tool: tool.for_reviewers, RunReviewCommand, WatchCommand, Browser)
WRITING: Tools = Toolset(lambda tool: tool is not RunCommand, RunAgentCommand, WatchCommand)
