"""What a step is given, and what it gives back."""

from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NoReturn, Self

from django.utils import timezone
from django.utils.functional import cached_property

from projects.settings.reading import read_settings
from projects.settings.schema import ProjectSettings
from runs.engine.events import emit, scrub
from runs.engine.exits import Parked
from runs.engine.hand_edits import HandEdits
from runs.engine.journal import Journal
from runs.engine.lease import Lease
from runs.engine.pin import pinned_workflow
from runs.engine.pull_requests import round_of
from runs.engine.routing.moves import last_writer
from runs.engine.routing.required_gates import FIX, REWORK
from runs.models import PendingRequest, Proof, Run, Step
from runs.workspace.workspace import Workspace
from workflows.language import AgentOptions, Node, Workflow
from workflows.language.options import DEFAULT_OPTIONS

LONGEST_WAIT_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Result:
    verdict: str = ""
    output: str = ""
    status: Step.Status = Step.Status.COMPLETED


class StepContext:
    """One attempt at a step.

    What the step sets on ``run`` (its commits, trees and summary), the proofs that it gathers
    and the writes in ``on_close`` are saved by the transition that closes it, or not at all.
    """

    def __init__(
        self, lease: Lease, run: Run, node: Node, step: Step, *, is_new: bool = False
    ) -> None:
        self.lease = lease
        self.run = run
        self.project = run.project
        self.node = node
        self.step = step
        self.is_new = is_new
        self.proofs: list[Proof] = []
        self.on_close: list[Callable[[], object]] = []
        self.resources = ExitStack()  # Closed when this attempt ends, however it does.
        self.scope = ""
        self.tier = ""  # Set while an author works above their own.
        self.journal = Journal(lease, step, is_new=is_new)

    def within(self, name: str) -> Self:
        """The same step with keys of its own, for one of several conversations that it holds."""
        part = copy(self)
        part.scope = f"{self.scope}{name}/"
        part.journal = Journal(self.lease, self.step, part.scope)
        return part

    @cached_property
    def bench(self) -> Workspace:
        """The run's workspace, under the name that plug-ins know it by."""
        return Workspace(self.project, str(self.run.pk), self._should_stop, self.step.place)

    def _should_stop(self) -> bool:
        """A node's timeout gives the step another lease for a while."""
        return self.lease.stopped.is_set()

    @property
    def hand_edits(self) -> HandEdits:
        return HandEdits(self.run, self.step, self.bench.worktree, self.lease.fenced)

    @property
    def workflow(self) -> Workflow:
        return pinned_workflow(self.run)

    @property
    def settings(self) -> ProjectSettings:
        """Read at each use, so that a tightened policy reaches runs in flight."""
        return read_settings(self.project)

    @property
    def options(self) -> AgentOptions:
        """How agents work in this step: the node's say, else the workflow's, else the default."""
        options: AgentOptions = self.node
        if self.run.is_pinned:
            # Work that the workflow does not draw is done as the step that wrote the change.
            is_undrawn = self.node.id in (REWORK.id, FIX.id) and not self.step.is_drawn
            writer = last_writer(self.run, self.workflow) if is_undrawn else None
            options = (writer or self.node).over(self.workflow)
            if is_undrawn and options.output_format and round_of(self.run):
                options = replace(options, output_format="")  # Its report answers people.
        return options.over(DEFAULT_OPTIONS)

    def emit(self, event_type: str, /, **payload: object) -> None:
        with self.lease.fenced():
            emit(self.run, event_type, self.step, **payload)

    def announce(self, event_type: str, key: str = "", /, **payload: object) -> None:
        """Emit an event that a replay of the step must not emit again."""
        if (entry := f"announced:{event_type}:{key}") not in self.journal:
            with self.journal.saving(entry, True):
                self.emit(event_type, **payload)

    def save(self, **fields: object) -> None:
        """Store facts about the run at once, without waiting for the step to close."""
        with self.lease.fenced(**fields):
            for name, value in fields.items():
                setattr(self.run, name, value)

    def prove(
        self, kind: Proof.Kind, result: Proof.Result, note: str = "", **fields: object
    ) -> None:
        fields.setdefault("tree_hash", self.run.tree_hash)
        self.proofs.append(
            Proof(
                run=self.run, step=self.step, kind=kind, result=result, note=scrub(note), **fields
            )
        )

    def ask(
        self, key: str, kind: PendingRequest.Kind, message: str, **details: object
    ) -> PendingRequest:
        """Return the answered request, or park the run until there is one."""
        answered = self.step.requests.filter(key=self.scope + key).first()
        return answered or self.park(key, kind, message, details)

    def back_off(
        self, key: str, kind: PendingRequest.Kind, message: str, seconds: float, **details: object
    ) -> NoReturn:
        """Park the run, which goes on by itself after a while."""
        wake_at = timezone.now() + timedelta(seconds=min(seconds, LONGEST_WAIT_SECONDS))
        self.park(key, kind, message, details, wake_at)

    def park(
        self,
        key: str,
        kind: PendingRequest.Kind,
        message: str,
        details: dict[str, object] | None = None,
        wake_at: datetime | None = None,
    ) -> NoReturn:
        raise Parked(
            PendingRequest(
                run=self.run,
                step=self.step,
                key=self.scope + key,
                kind=kind,
                message=scrub(message),
                details=scrub(details or {}),
                wake_at=wake_at,
            )
        )
