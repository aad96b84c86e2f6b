"""Running an agent's shell commands so that they reach the worktree and little else."""

from runs.workspace.sandbox.backends import Backend, Unconfined, available, detect
from runs.workspace.sandbox.process import CommandResult, Peer
from runs.workspace.sandbox.shell import Sandbox

__all__ = ["Backend", "CommandResult", "Peer", "Sandbox", "Unconfined", "available", "detect"]
