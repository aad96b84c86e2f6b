"""A worktree together with the sandbox that its commands run in."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from projects.connections import release_connection
from projects.git import WORK_BRANCH_PREFIX, Repository
from projects.models import Project
from projects.policies.reading import host_access, read_settings
from projects.secrets.masking import mask
from projects.secrets.stored import known_secrets
from runs.workspace.sandbox import Backend, CommandResult, Sandbox, Unconfined, detect
from runs.workspace.worktree import Worktree


class Bench:
    def __init__(
        self, project: Project, name: str, should_stop: Callable[[], bool] = lambda: False
    ) -> None:
        self.project = project
        self.should_stop = should_stop
        self.repository = Repository(project.path)
        self._worktree = Worktree(
            self.repository, project.data_directory / "worktrees" / name, WORK_BRANCH_PREFIX + name
        )
        self.agent_homes = project.data_directory / "agent-homes" / name
        """Where installed coding agents keep their conversations."""
        self.finish_opening: Callable[[], None] | None = None
        """Set while the worktree is being checked out, so that its first use waits for that."""

    @property
    def worktree(self) -> Worktree:
        if self.finish_opening:
            self.finish_opening()
            self.finish_opening = None
        return self._worktree

    @property
    def backend(self) -> Backend:
        return Unconfined() if host_access(self.project).direct else detect()

    @property
    def is_exposed(self) -> bool:
        """No sandbox works here, and no site admin has chosen to do without one."""
        return not detect().confines and not host_access(self.project).direct

    @property
    def sandbox(self) -> Sandbox:
        return Sandbox(
            worktree=self.worktree.lend(),
            cache=self.project.data_directory / "cache",
            readable=[*self.worktree.git_directories, *host_access(self.project).readable_paths],
            hidden=[Path(settings.AGENTWEAVER_HOME), self.project.path],
            backend=self.backend,
        )

    def run(self, command: str, *, network: bool, read_only: bool = False) -> CommandResult:
        """Run a shell command under the project's present limits, and mask its output."""
        limits = read_settings(self.project)
        secrets = known_secrets()
        sandbox = self.sandbox
        release_connection()
        result = sandbox.run(
            command,
            network=network,
            read_only=read_only,
            timeout=limits.command_timeout_seconds,
            max_output_bytes=limits.sandbox.max_output_bytes,
            should_stop=self.should_stop,
        )
        return replace(result, output=mask(result.output, secrets))
