"""After a turn that wrote: what strayed from the scope is undone, and the agent makes amends."""

from dataclasses import asdict, replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from projects.squads.models import Member
from runs.agents.briefing import brief
from runs.agents.tools import WRITING
from runs.engine.context import StepContext
from runs.engine.exits import StepFailed
from runs.gates.confinement import scope_of, undo_strays
from runs.turns.taking import take_turn
from runs.wording import named_paths
from runs.workspace.worktree import Snapshot

MAX_AMENDS = 2


class Work(NamedTuple):
    snapshot: Snapshot
    report: str


def keep_in_scope(
    context: StepContext,
    member: Member,
    start: str,
    message: str,
    report: str,
    *,
    is_json: bool = False,
) -> Work:
    """Snapshot the turn that began at the commit ``start`` and ended with ``report``.

    What the agent says of its amends is added to the report, or replaces one that is JSON.
    """
    for attempt in count(1):
        key = f"scope:{attempt}"
        kept = context.journal.once(key, partial(_confine, context, key, start, message))
        if not (undone := kept["undone"]):
            break
        if attempt > MAX_AMENDS:
            raise StepFailed(
                "write_out_of_scope",
                f'{member.name} kept changing files outside the scope of "{context.step.label}". '
                f"{undone}",
            )
        context.announce("agent.corrected", key, fault="out_of_scope", text=undone)
        again = context.within(key)
        told = brief(
            again, member, "out_of_scope", WRITING, undone=undone, report=report, is_json=is_json
        )
        said = take_turn(again, replace(told, wants_json=is_json))
        report = said if is_json else f"{report}\n\n{undone}\n\n{said}"
    return Work(Snapshot(**kept["snapshot"]), report)


def confine_step(
    context: StepContext, key: str, start: str, message: str
) -> tuple[Snapshot, list[str]]:
    """What the step left is journalled first, so that a replay still finds what was undone."""
    run, worktree = context.run, context.bench.worktree
    if f"{key}:left" not in context.journal and worktree.clean_at == start == run.head_commit:
        return Snapshot(start, run.tree_hash), []
    left = context.journal.once(f"{key}:left", lambda: asdict(worktree.snapshot(message)))
    return undo_strays(worktree, scope_of(run, context.step), start, Snapshot(**left), message)


def _confine(context: StepContext, key: str, start: str, message: str) -> dict[str, Any]:
    snapshot, strays = confine_step(context, key, start, message)
    if not strays:
        return {"snapshot": asdict(snapshot), "undone": ""}
    scope = scope_of(context.run, context.step)
    reasons = " ".join(dict.fromkeys(map(scope.objection, strays)))
    undone = f"The changes to {named_paths(strays)} were undone. {reasons}"
    return {"snapshot": asdict(snapshot), "undone": undone}
