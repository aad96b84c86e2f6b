"""Running an agent's shell commands so that they reach the worktree and little else."""

from runs.workspace.sandbox.backends import Backend, Unconfined, available, detect
from runs.workspace.sandbox.process import CommandResult
from runs.workspace.sandbox.shell import Sandbox

__all__ = ["Backend", "CommandResult", "Sandbox", "Unconfined", "available", "detect"]
