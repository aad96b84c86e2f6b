"""A worktree together with the sandbox that its commands run in."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import NAMESPACE_OID, uuid5

from django.conf import settings

from projects.base.connections import release_connection
from projects.base.secrets.masking import mask
from projects.base.secrets.stored import known_secrets
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.git import WORK_BRANCH_PREFIX, Repository
from projects.settings.reading import host_access, read_settings
from runs.workspace.exports import Export
from runs.workspace.sandbox import Backend, CommandResult, Sandbox, Unconfined, detect
from runs.workspace.sandbox.credentials import Credentials
from runs.workspace.sandbox.environment import cache_beside
from runs.workspace.sandbox.session import Session, TemporaryFolder
from runs.workspace.worktree import Worktree, linked_worktrees


class Workspace:
    def __init__(
        self,
        project: Project,
        name: str,
        should_stop: Callable[[], bool] = lambda: False,
        place: int = 0,
    ) -> None:
        """Reviews that run side by side share the worktree. Each ``place`` has its own copies."""
        self._place = f"beside-{place}" if place else ""
        self.project = project
        self.should_stop = should_stop
        self.repository = Repository(project.path)
        self._worktree = Worktree(
            self.repository, project.data_directory / "worktrees" / name, WORK_BRANCH_PREFIX + name
        )
        self.agent_homes = project.data_directory / "agent-homes" / name / self._place
        """Where installed coding agents keep their conversations."""
        self.finish_opening: Callable[[], None] | None = None
        """Set while the worktree is being checked out, so that its first use waits for that."""
        self.session: Session | None = None
        """Set once the step has run a command of its own."""
        self.is_reviewing = False
        """Set once the clean copy has been made for the step's reviewer."""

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
    def reachable_hosts(self) -> tuple[str, ...]:
        """The project's allowed hosts, if this sandbox can keep commands to them."""
        hosts = read_settings(self.project).sandbox.allowed_hosts
        return hosts if hosts and self.backend.has_own_system else ()

    @property
    def sandbox(self) -> Sandbox:
        self.worktree.lend()
        return self.sandbox_of(self.worktree)

    @property
    def setup_site(self) -> Export:
        """Where an environment is built."""
        return self._throwaway("setup")

    @property
    def clean_copy(self) -> Export:
        """Where the checks run."""
        return self._throwaway("copy")

    @property
    def preview_copy(self) -> Export:
        """Where the app runs that an agent's browser shows."""
        return self._throwaway("preview")

    @property
    def temporary_folder(self) -> TemporaryFolder:
        return TemporaryFolder(self._throwaway("temporary").path.with_suffix(".tmp"))

    @property
    def shared_downloads(self) -> Path:
        return self.project.data_directory / "cache" / "downloads"

    @property
    def credentials(self) -> Credentials:
        return Credentials.read(host_access(self.project).setup_credentials)

    def sandbox_of(self, place: Worktree | Export, downloads: Path | None = None) -> Sandbox:
        """With `downloads` it is setup's, and the granted files are put into its home folder."""
        credentials = self.credentials
        if downloads:
            credentials.lend_files(cache_beside(place.path))
        return Sandbox(
            worktree=place.path,
            cache=cache_beside(place.path),
            readable=[*place.git_directories, *host_access(self.project).readable_paths],
            hidden=closed_paths(),
            backend=self.backend,
            downloads=downloads,
            credentials=credentials,
            allowed_hosts=read_settings(self.project).sandbox.allowed_hosts,
            folder=self.project.folder,
        )

    def run(
        self,
        command: str,
        *,
        network: bool,
        sandbox: Sandbox | None = None,
    ) -> CommandResult:
        """Run a shell command under the project's present limits, and mask its output."""
        limits = read_settings(self.project)
        secrets = known_secrets()
        sandbox = sandbox or self.sandbox
        release_connection()
        result = sandbox.run(
            command,
            network=network,
            timeout=limits.command_timeout_seconds,
            max_output_bytes=limits.sandbox.max_output_bytes,
            should_stop=self.should_stop,
        )
        return replace(result, output=mask(result.output, secrets))

    def stop_background(self) -> None:
        if self.session:
            self.session.stop()

    def remove_copies(self) -> None:
        self.temporary_folder.remove()
        self.setup_site.remove()
        self.clean_copy.remove()
        self.preview_copy.remove()

    @property
    def environment_note(self) -> Path:
        """Names the environment of which the worktree has a whole copy."""
        return Path(f"{self._worktree.path}.environment")

    def _throwaway(self, purpose: str) -> Export:
        path = self._worktree.path
        name = uuid5(NAMESPACE_OID, path.name + purpose + self._place)
        return Export(self._worktree, path.with_name(str(name)))


def closed_paths() -> list[Path]:
    """The data directory and every project's repository, wherever they lie."""
    home = Path(settings.AGENTWEAVER_HOME)
    elsewhere = Project.objects.exclude(working_directory__startswith=f"{home}/")
    paths = [home]
    for checkout in map(Path, elsewhere.values_list("working_directory", flat=True)):
        paths.append(checkout)
        with suppress(Refusal, OSError):  # It has moved, or is no repository any more.
            repository = Repository(checkout)
            paths += [repository.git_directory, *linked_worktrees(repository)]
    return [path for path in paths if path == home or not path.is_relative_to(home)]
