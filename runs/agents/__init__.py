"""An agent's conversation in a step, whether our own loop or a coding agent holds it."""

from typing import TYPE_CHECKING

from projects.base.slots import Slot

if TYPE_CHECKING:
    from runs.agents.tools import Tools

authoring_tools: "Slot[[], Tools]" = Slot("authoring_tools")
"""The built-in tools that start runs and add tasks, and so lie above the agents that call them."""
