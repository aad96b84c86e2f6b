"""Commands whose results count as proof run on a commit's files and a fresh environment alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict
from uuid import uuid4

from runs.checks.commands.running import Outcome, failure_of, run_commands
from runs.checks.commands.setup import environment_for
from runs.checks.commands.setup_time import counted_as_setup
from runs.engine.context import StepContext
from runs.workspace.environments.environment import Environment
from runs.workspace.exports import Export
from runs.workspace.git.trees import listing
from runs.workspace.sandbox import Sandbox


@dataclass(frozen=True)
class CleanCopy:
    context: StepContext
    key: str
    """New with each copy, since a command may need what the one before it built there."""
    sandbox: Sandbox

    def run(self, commands: Sequence[str], purpose: str, subject: str = "") -> list[Outcome]:
        network = self.context.settings.sandbox.network_enabled
        return run_commands(
            self.context,
            commands,
            self.sandbox,
            purpose=purpose,
            network=network,
            key=self.key,
            subject=subject,
        )


class CleanRun(TypedDict):
    outcomes: list[Outcome]
    """None at all if setup failed."""
    failure: str
    refused: list[str]


@contextmanager
def clean_copy(
    context: StepContext,
    key: str,
    commit: str,
    environment: Environment | None,
    place: Export | None = None,
) -> Iterator[CleanCopy]:
    """After a crash or a wait, the step finds it as it was, and goes on with the next command."""
    workspace = context.bench
    copy = place or workspace.clean_copy
    note = Path(f"{copy.path}.purpose")
    purpose = f"{context.step.pk}/{context.scope}{key}/{commit}"
    noted, _, token = (note.read_text() if note.exists() else "").partition("\n")
    if noted != purpose or not token or not copy.path.is_dir():
        note.unlink(missing_ok=True)  # First, so that a copy that is half removed is not used.
        copy.write(commit)
        if environment:
            with counted_as_setup(context):
                environment.copy_to(copy.path, listing(workspace.repository.path, commit))
        note.write_text(f"{purpose}\n{(token := uuid4().hex[:12])}")
    yield CleanCopy(context, f"{key}:{token}", workspace.sandbox_of(copy))
    note.unlink()
    copy.remove()


def run_clean(
    context: StepContext,
    key: str,
    commit: str,
    commands: Sequence[str],
    *,
    purpose: str,
    base: str = "",
) -> CleanRun:
    """Run commands on ``commit`` as far as the first failure, once for this ``key``."""
    if (entry := f"{key}:clean") not in context.journal:
        set_up = environment_for(context, commit, base)
        ran = CleanRun(outcomes=[], failure="", refused=[*set_up.refused])
        if set_up.failure:
            context.journal.save(entry, ran | {"failure": f"Setup failed: {set_up.failure}"})
        else:
            with clean_copy(context, key, commit, set_up.environment) as copy:
                outcomes = copy.run(commands, purpose)
                ran.update({"outcomes": outcomes, "failure": failure_of(outcomes)})
                context.journal.save(entry, ran)
    result: CleanRun = context.journal[entry]
    return result
