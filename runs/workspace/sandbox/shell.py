"""A shell for one worktree."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from projects.refusals import Conflict, Refusal
from projects.settings.hosts import Host
from runs.workspace.files import delete
from runs.workspace.sandbox import environment
from runs.workspace.sandbox.allowed_hosts import NOT_ENFORCEABLE, proxied
from runs.workspace.sandbox.backends import Backend, detect
from runs.workspace.sandbox.credentials import Credentials
from runs.workspace.sandbox.home import furnish_home
from runs.workspace.sandbox.policy import SYSTEM_ROOTS, SYSTEM_SECRETS, Access, Policy
from runs.workspace.sandbox.process import (
    Background,
    CommandResult,
    Peer,
    attend,
    in_background,
    supervise,
    with_notes,
)
from runs.workspace.sandbox.session import Session

LONGEST_COMMAND = 100_000  # Linux refuses an argument of 128 KiB.


class Sandbox:
    """Commands may write `worktree` and `cache`, and read toolchains and `readable`.

    `hidden` is closed even under a readable root, though the other three may lie inside it.
    `downloads` makes it setup's, which may write there too, and alone has the `credentials`.
    With the network off, they can reach `allowed_hosts` where the backend can enforce that.
    They start in `folder`, a path inside `worktree`.
    """

    def __init__(
        self,
        worktree: Path,
        cache: Path,
        readable: Sequence[Path],
        hidden: Sequence[Path],
        backend: Backend | None = None,
        downloads: Path | None = None,
        folder: str = "",
        credentials: Credentials | None = None,
        allowed_hosts: Sequence[str] = (),
    ) -> None:
        self.worktree = worktree.resolve()
        self.folder = folder
        self.cache = cache.resolve()
        self.readable = list(readable)
        self.hidden = [path.resolve() for path in hidden]
        self.backend = backend or detect()
        self.downloads = downloads
        self.credentials = credentials or Credentials.read([])
        self.allowed_hosts = allowed_hosts
        self.more_variables: Callable[[], dict[str, str]] = dict
        """Asked anew for each command."""
        self.session: Session | None = None
        """An agent's commands have one. Others share nothing but the worktree and the cache."""

    @property
    def directory(self) -> Path:
        """The folder, made if it has no file yet. The top, while a file or link is in its way."""
        path = self.worktree / self.folder
        if self.folder and os.path.realpath(path) == str(path):
            with suppress(OSError):
                path.mkdir(parents=True, exist_ok=True)
                return path
        return self.worktree

    def run(
        self,
        command: str,
        *,
        network: bool,
        timeout: float,
        max_output_bytes: int,
        should_stop: Callable[[], bool],
    ) -> CommandResult:
        """Run a shell command in the worktree. No process of it is left when this returns."""
        with self._scratch() as scratch:
            policy = self._policy(scratch, network)
            with proxied(_in_shell(command), policy) as (line, notes):
                result = supervise(
                    self.backend.wrap(policy, line),
                    directory=self.directory,
                    policy=policy,
                    environment=self._variables(policy),
                    timeout=timeout,
                    max_output_bytes=max_output_bytes,
                    should_stop=should_stop,
                )
        output = self.credentials.masked(result.output) if self.downloads else result.output
        if result.exit_code:
            notes += self._advice(policy, output)
        return replace(result, output=with_notes(output, notes))

    @contextmanager
    def run_in_background(
        self,
        command: str,
        *,
        network: bool,
        max_output_bytes: int,
        descriptors: tuple[int, ...] = (),
    ) -> Iterator[Background]:
        """With no time limit. No process of it is left when the block ends."""
        with self._scratch() as scratch:
            policy = self._policy(scratch, network)
            with (
                proxied(_in_shell(command), policy) as (line, notes),
                in_background(
                    self.backend.wrap(policy, line),
                    directory=self.directory,
                    policy=policy,
                    environment=self._variables(policy),
                    max_output_bytes=max_output_bytes,
                    descriptors=descriptors,
                ) as background,
            ):
                background.notes = notes
                yield background

    @contextmanager
    def start(
        self,
        command: Sequence[str],
        *,
        network: bool,
        read_only: bool = False,
        variables: Mapping[str, str] | None = None,
        readable: Sequence[Path] = (),
        home: Path | None = None,
    ) -> Iterator[Peer]:
        """Start a program in the worktree. No process of it is left when the block ends.

        A `home` replaces the cache's, for a program whose memory must outlast that.
        """
        with self._scratch() as scratch:
            policy = self._policy(scratch, network, read_only, readable)
            inherited = self._variables(policy) | environment.EXCEPT_FOR_CHECKS
            if home:
                policy.set(Access.WRITE, [home])
                inherited |= {"HOME": str(home), "XDG_DATA_HOME": str(home / ".local/share")}
            with attend(
                self.backend.wrap(policy, list(command)),
                directory=self.directory,
                policy=policy,
                environment={**inherited, **(variables or {})},
            ) as peer:
                yield peer

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        if not self.worktree.is_dir():
            raise Conflict("worktree_missing", f"The worktree at {self.worktree} is gone.")
        parent = self.session.folder if self.session else None
        scratch = Path(tempfile.mkdtemp(prefix="agentweaver-", dir=parent)).resolve()
        try:
            for directory in (self.cache, scratch / "tmp"):
                directory.mkdir(parents=True, exist_ok=True)
            furnish_home(self.cache, self.credentials.files if self.downloads else ())
            yield scratch
        finally:
            delete(scratch)

    def _variables(self, policy: Policy) -> dict[str, str]:
        outwards = [self.worktree / each for each in Path(self.folder, "_").parents]
        usual = environment.variables(outwards, self.cache, policy, self.hidden)
        if self.session or self.downloads:
            usual |= environment.EXCEPT_FOR_CHECKS
        if not self.backend.has_own_system:
            usual |= environment.jvm_variables(self.cache, policy)
        usual |= self.more_variables()
        if not self.downloads:
            return self.credentials.empty_variables | usual
        return {
            **self.credentials.variables,
            **usual,
            **environment.setup_variables(self.downloads),
        }

    def _advice(self, policy: Policy, output: str) -> list[str]:
        """For a command that has failed."""
        if self.downloads:
            return [*filter(None, [self.credentials.advice(output)])]
        is_cut_off = self.backend.confines and not (policy.network or policy.hosts)
        return [NOT_ENFORCEABLE] if self.allowed_hosts and is_cut_off else []

    def _policy(
        self, scratch: Path, network: bool, read_only: bool = False, readable: Sequence[Path] = ()
    ) -> Policy:
        policy = Policy(scratch, network, home=self.cache / environment.HOME)
        if self.backend.has_own_system and not network:
            policy.hosts = [*map(Host.parse, self.allowed_hosts)]
        if self.session:
            policy.shared_temporary, policy.loopback = self.session.temporary, self.session.loopback
        toolchains = environment.toolchains(self.hidden, network or bool(policy.hosts))
        policy.set(Access.READ, [*SYSTEM_ROOTS, *toolchains])
        policy.set(Access.READ, [*self.readable, *readable])
        policy.set(Access.HIDDEN, [*self.hidden, *SYSTEM_SECRETS, *environment.home_secrets()])
        policy.set(Access.HIDDEN, self.credentials.originals)
        policy.set(Access.WRITE, [self.cache, policy.temporary])
        if self.downloads:
            self.downloads.mkdir(parents=True, exist_ok=True)
            policy.set(Access.WRITE, [self.downloads])
        else:
            policy.set(Access.HIDDEN, environment.index_settings_with_credentials())
        policy.set(Access.READ if read_only else Access.WRITE, [self.worktree])
        link = self.worktree / ".git"
        # A link that is planted here, even just now, must not make its target readable.
        if not link.is_symlink() and link.exists():
            policy.rules[link] = Access.READ
        return policy


def _in_shell(command: str) -> list[str]:
    encoded = command.encode(errors="replace")
    if b"\0" in encoded or len(encoded) > LONGEST_COMMAND:
        message = f"A command can be at most {LONGEST_COMMAND:,} bytes, with no NUL character."
        raise Refusal("invalid_command", message)
    return [shutil.which("bash", path=os.defpath) or "/bin/sh", "-c", "--", encoded.decode()]
