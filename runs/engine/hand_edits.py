"""Whatever a person changes in a run's worktree joins its change when the present step closes.

A step stays about the tree that it began with, so no proof is ever about files that it did not
see. Edits are told from an agent's work by when they appear: between the sighting that was made
as the run began to wait, and the one made as it goes on.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from django.db import transaction

from projects.refusals import Conflict
from projects.repository.git.command import printable
from runs.engine.events import emit
from runs.landing.conflicts import lookalikes
from runs.models import Event, PendingRequest, Run, Step
from runs.wording import named_paths
from runs.workspace.git.trees import entries_at
from runs.workspace.hand_edits import (
    MESSAGE,
    PATHS_LISTED,
    Edit,
    Sighting,
    at_commit,
    edited_entries,
    edits_between,
    join,
)
from runs.workspace.worktree import Worktree

EVENT = "run.edited_by_hand"

# These steps write nothing in the worktree, so all that differs from the run's commit is an edit.
_HANDS_OFF = (
    *("build-test", "condition", "conflicts", "human-review"),
    *("merge", "open-pull-request", "scribe"),
)
_CLOSED = (Step.Status.COMPLETED, Step.Status.SKIPPED)


class EditsUnsaved(Conflict):
    def __init__(self, worktree: Worktree, why: str) -> None:
        message = f"Some edits in {worktree.path} cannot join the change, and were left there."
        super().__init__("edits_unsaved", f"{message} {why}")


class HandEdits:
    """Those of one step. ``Step.by_hand`` keeps them, with the last sighting, until it closes."""

    def __init__(
        self,
        run: Run,
        step: Step,
        worktree: Worktree,
        writing: Callable[[], AbstractContextManager[object]] = transaction.atomic,
    ) -> None:
        self._run, self._step, self._worktree, self._writing = run, step, worktree, writing
        self._repository = worktree.repository

    def notice(self) -> bool:
        """Look for edits since the last sighting. Says whether the step has met any so far."""
        was_moving = self._is_hands_off and self._last_sighting is None
        if (was_moving or _was_checking_in_place(self._step)) and self._worktree.is_intact:
            # The engine was cut short while it wrote there, so what it left is nobody's edit.
            self._worktree.restore(self._run.head_commit)
            self._store(seen=at_commit(self._run.head_commit))
        if (then := self._last_sighting) is None:
            return bool(edits_of(self._step))
        now = self._look(then)
        if now["unsaved"] not in ("", then["unsaved"]):
            raise EditsUnsaved(self._worktree, now["unsaved"])
        edits = edits_between(self._repository, then, now, continued=self._is_in_a_conversation)
        if edits:
            self._add(edits, seen=now if self._is_hands_off else None)
        elif not self._is_hands_off:
            self.look_away()
        return bool(edits_of(self._step))

    def exist(self) -> bool:
        """As ``notice``, but it keeps nothing, so it needs the run's files and not its lease."""
        if edits_of(self._step) or (then := self._last_sighting) is None:
            return bool(edits_of(self._step))
        return self._look(then) != then

    def change_the_tree(self) -> bool:
        """Look now. If the edits change it, the approved tree must not land."""
        run = self._run
        if not self.notice():
            return False
        return join(self._repository, run.head_commit, edits_of(self._step)).tree != run.tree_hash

    def watch(self) -> None:
        """The run is about to wait, and what changes from here on is a person's."""
        if self._last_sighting is None and self._worktree.is_intact:
            known = self._worktree.clean_at
            tip = known or self._repository.resolve(f"refs/heads/{self._worktree.branch}")
            seen = at_commit(tip) if known else self._look(at_commit(tip))
            if seen["files"] != tip:
                self._keep([seen["files"]])
            self._store(seen=seen)

    def look_away(self) -> None:
        """The engine is about to write in the worktree itself."""
        self._store(seen=None)

    def set_aside(self) -> None:
        """Undo what changed under a reviewer. It may be a person's doing, so a commit keeps it."""
        run, tree_of = self._run, self._repository.tree_of_tip
        now = self._look(at_commit(run.head_commit))
        known = {run.head_commit, *(edit["after"] for edit in edits_of(self._step))}
        for commit in {now["files"], now["tip"]} - known:
            if tree_of(commit) not in map(tree_of, known):
                self._keep([commit])
                paths = named_paths([*entries_at(self._repository, commit, unlike=run.head_commit)])
                undone = f'The changes to {paths} during "{self._step.label}" were undone.'
                with self._writing():
                    warn(run, f"{undone} They are kept in {commit[:12]}.")
        self._worktree.restore(run.head_commit)

    def inherit(self, children: Iterable[Run]) -> None:
        """Take over the edits in children of whose work only some files come back."""
        events = Event.objects.filter(run__in=children, type=EVENT).order_by("pk")
        theirs = [edit for event in events for edit in event.payload["edits"]]
        if edits := [edit for edit in theirs if edit not in edits_of(self._step)]:
            self._add(edits)

    def add_commit(self, commit: str) -> None:
        """Edits that were made in no worktree, on top of the run's commit."""
        then, now = at_commit(self._run.head_commit), at_commit(commit)
        edits = edits_between(self._repository, then, now, continued=False)
        if edits := [edit for edit in edits if edit not in edits_of(self._step)]:
            self._add(edits)

    def join(self) -> None:
        """Put the edits in the run's commit and files. The caller stores the run."""
        run, edits = self._run, edits_of(self._step)
        if not edits:
            return
        joined = join(self._repository, run.head_commit, edits)
        self.look_away()
        if self._worktree.is_intact:
            self._worktree.restore(joined.commit)
        else:
            self._repository.set_refs({f"refs/heads/{self._worktree.branch}": joined.commit})
        self._store(seen=at_commit(joined.commit))
        run.head_commit, run.tree_hash = joined.commit, joined.tree
        if joined.conflicts:
            run.conflicts |= lookalikes(self._repository, joined.tree, joined.conflicts)
            with self._writing():
                run.save(update_fields=["conflicts"])
        for paths, what in (
            (joined.conflicts, "conflict with other work on the run, which has to be resolved"),
            (joined.rewritten, "were rewritten by the agent afterwards"),
        ):
            if paths:
                kept = ", ".join(edit["after"][:12] for edit in edits)
                with self._writing():
                    warn(run, f"The edits to {named_paths(paths)} {what}. They are kept in {kept}.")

    @property
    def _is_hands_off(self) -> bool:
        return self._step.kind in _HANDS_OFF or self._step.status in _CLOSED

    @property
    def _is_in_a_conversation(self) -> bool:
        waits = [] if self._is_hands_off else [each.kind for each in self._step.requests.all()]
        # Taking a run over does not change what its step is doing.
        kinds = [kind for kind in waits if kind != PendingRequest.Kind.TAKEN_OVER] or waits
        return bool(kinds) and kinds[-1] != PendingRequest.Kind.CHILD_WORK

    @property
    def _last_sighting(self) -> Sighting | None:
        """None while the step itself may have written since."""
        usual = at_commit(self._run.head_commit) if self._is_hands_off else None
        seen: Sighting | None = self._step.by_hand.get("seen", usual)
        return seen

    def _look(self, then: Sighting) -> Sighting:
        repository = self._repository
        tip = repository.tip(self._worktree.branch) or then["tip"]
        if (
            not self._worktree.is_intact
        ):  # A branch that lags behind is brought up with the next worktree.
            is_ahead = tip != then["tip"] and repository.is_ancestor(then["tip"], tip)
            return then | {"tip": tip} if is_ahead else then
        tree, unsaved = self._worktree.peek()
        files = then["files"]
        if tree != repository.tree_of_tip(files):
            self._worktree.lend()
            is_committed = tip != then["tip"] and tree == repository.tree_of_tip(tip)
            files = tip if is_committed else repository.commit_tree(tree, [files], MESSAGE)
        return Sighting(tip=tip, files=files, unsaved=unsaved)

    def _add(self, edits: list[Edit], **changes: object) -> None:
        self._keep(edit["after"] for edit in edits)
        paths = sorted(map(printable, edited_entries(self._repository, edits)))
        with self._writing():
            self._store(edits=[*edits_of(self._step), *edits], **changes)
            if paths:
                emit(self._run, EVENT, paths=paths[:PATHS_LISTED], count=len(paths), edits=edits)

    def _keep(self, commits: Iterable[str]) -> None:
        if refs := {f"refs/agentweaver/steps/{self._run.pk}/{each}": each for each in commits}:
            self._repository.set_refs(refs)

    def _store(self, **changes: Any) -> None:
        with self._writing():
            self._step.by_hand = self._step.by_hand | changes
            self._step.save(update_fields=["by_hand"])


def forget_edits(step: Step) -> None:
    """As the step closes, and they have joined."""
    if step.by_hand:
        step.by_hand = {}
        step.save(update_fields=["by_hand"])


def edits_of(step: Step) -> list[Edit]:
    edits: list[Edit] = step.by_hand.get("edits", [])
    return edits


def edited_paths(run: Run) -> list[str]:
    """The first few files of each edit that a person has made in the run, as agents name them."""
    listed = run.events.filter(type=EVENT).values_list("payload", flat=True)
    return sorted({run.project.from_folder(path) for each in listed for path in each["paths"]})


def warn(run: Run, message: str) -> None:
    """Once, however often the work that leads here is repeated."""
    if not run.events.filter(type="run.warning", payload__message=message).exists():
        emit(run, "run.warning", message=message)


def _was_checking_in_place(step: Step) -> bool:
    """Release 0.1.0 ran checks in the worktree, with whichever commit they were about."""
    if step.kind not in ("build-test", "merge") or step.by_hand or step.status in _CLOSED:
        return False
    keys = set(step.journal.values_list("key", flat=True))
    begun = {key.removesuffix(":ignored") for key in keys if key.endswith(":ignored")}
    # A merge may wait after its checks, but Build & Test goes straight on to the preview.
    return bool(begun - keys if step.kind == "merge" else begun)
