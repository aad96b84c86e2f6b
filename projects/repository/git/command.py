"""Running git on the server: no prompts, no hooks, a time limit, and no process left behind."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, NamedTuple, Self

from projects.base.connections import release_connection
from projects.base.faults import FaultPoint
from projects.base.locks import held_descriptors
from projects.refusals import Refusal

# Without this, importing GitPython raises when git is absent; require_git() says it better.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")

import git.cmd

OLDEST_VERSION = (2, 38)  # The first with `merge-tree --write-tree`.
TIME_LIMIT_SECONDS = 600.0

SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "i18n.commitEncoding": "UTF-8",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}
ENVIRONMENT = {
    "GCM_INTERACTIVE": "never",
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
    "GIT_ASKPASS": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
}
# A process started from a git hook inherits these, and they would point git somewhere else.
MISLEADING_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
)
# Git takes an empty one of these for a name, so giving it as empty removes it.
UNSET_IF_EMPTY = ("GIT_CONFIG", "GIT_SSL_CERT", "GIT_SSL_KEY", "GIT_TEMPLATE_DIR")


class GitError(Refusal):
    """Git failed. The message is git's own reason, with credentials masked."""

    def __init__(self, message: str, code: str = "git_failed") -> None:
        super().__init__(code, mask_credentials(message))


def mask_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]+@", "***@", text)


def require_git() -> None:
    """Refuse unless a recent enough git is on PATH."""
    needed = "Agentweaver needs git {}.{} or newer".format(*OLDEST_VERSION)
    if shutil.which("git") is None:
        raise Refusal("git_missing", f"{needed}, and there is no git on PATH.")
    found = Git(Path("/")).text("version")
    if tuple(map(int, re.findall(r"\d+", found)[:2])) < OLDEST_VERSION:
        raise Refusal("git_too_old", f"{needed}, but found {found}.")


def printable(path: str) -> str:
    """A file name that can be stored and shown even if it is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def join_records(records: Iterable[str]) -> bytes:
    """Encode input for a command that was given `-z`."""
    return b"".join(os.fsencode(record) + b"\0" for record in records)


def split_records(output: bytes) -> list[str]:
    """Decode the output of a command that was given `-z`."""
    return [os.fsdecode(record) for record in output.split(b"\0")[:-1]]


class TreeEntry(NamedTuple):
    mode: str
    kind: str
    object_id: str
    size: int | None
    """Of a blob, if `--long` asked for it."""


@dataclass(frozen=True)
class Git:
    """Git as run in one directory, with some extra settings and environment variables."""

    directory: Path
    settings: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)

    def with_environment(self, **variables: str) -> Self:
        return replace(self, environment={**self.environment, **variables})

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        accept: Collection[int] = (0,),
        timeout: float = TIME_LIMIT_SECONDS,
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a command to its end. An exit code outside `accept` raises GitError."""
        with self.start(*arguments) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                message = f"git {arguments[0]} did not finish within {timeout:g} seconds."
                raise GitError(message, "git_timed_out") from None
        if process.returncode not in accept:
            raise _failure(arguments, stderr)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin).stdout).removesuffix("\n")

    def optional(self, *arguments: str) -> str | None:
        """The output of a query that answers "there is none" with exit code 1."""
        done = self.run(*arguments, accept=(0, 1))
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def records(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return split_records(self.run(*arguments, stdin=stdin).stdout)

    def ls_tree(self, *arguments: str) -> dict[str, TreeEntry]:
        """Entries by their path. GitPython's trees cannot read a SHA-256 repository."""
        entries = {}
        for record in self.records("ls-tree", "-z", *arguments):
            about, _, path = record.partition("\t")
            mode, kind, object_id, size, *_ = *about.split(), ""
            entries[path] = TreeEntry(mode, kind, object_id, int(size) if size.isdigit() else None)
        return entries

    @contextmanager
    def stream(self, *arguments: str) -> Iterator[IO[bytes]]:
        """Read output of any size as it comes. Leaving early ends the command."""
        with self.start(*arguments) as process:
            assert process.stdout is not None
            yield process.stdout
            if not process.stdout.read(1):
                _, stderr = process.communicate()
                if process.returncode:
                    raise _failure(arguments, stderr)

    @contextmanager
    def start(self, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        """Start a command with a pipe for each stream. Leaving the block ends it."""
        if any("\0" in argument for argument in (*arguments, str(self.directory))):
            raise GitError("A name given to git cannot contain a NUL character.")
        # GitPython can add variables but not remove them, so env(1) does that.
        unset = [
            f"-u{name}"
            for name in MISLEADING_VARIABLES
            if name in os.environ and name not in self.environment
        ]
        unset += [f"-u{name}" for name in UNSET_IF_EMPTY if self.environment.get(name) == ""]
        settings = [f"{key}={value}" for key, value in {**SETTINGS, **self.settings}.items()]
        command = [*(["env", *unset] if unset else []), "git", "-C", str(self.directory)]
        command += [part for setting in settings for part in ("-c", setting)]
        release_connection()
        try:
            # A session of its own leaves ssh no terminal to prompt on.
            handle = git.cmd.Git("/").execute(
                [*command, *arguments],
                as_process=True,
                istream=subprocess.PIPE,
                env={**ENVIRONMENT, **self.environment},
                start_new_session=True,
                pass_fds=held_descriptors(),
            )
        except git.GitCommandNotFound:
            raise GitError("There is no git on PATH.", "git_missing") from None
        assert handle.proc is not None
        with handle.proc as process:
            try:
                FaultPoint.GIT_STARTED.reach(arguments[0])
                yield process
            finally:
                if process.poll() is None:
                    # SIGTERM, so that git removes its lock files.
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGTERM)
        FaultPoint.GIT_ENDED.reach(arguments[0])


def _failure(arguments: tuple[str, ...], stderr: bytes) -> GitError:
    reason = mask_credentials(stderr.decode(errors="replace").strip())
    return GitError(f"git {arguments[0]} failed: {reason[-2000:]}")
