"""Starting, watching and answering a run in a terminal. Import this once Django has started."""

from agentweaver.cli.terminal.following import follow
from agentweaver.cli.terminal.screen import Terminal
from agentweaver.cli.terminal.starting import find_run, start_here

__all__ = ["Terminal", "find_run", "follow", "start_here"]
