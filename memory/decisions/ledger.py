"""Every write to the ledger. All of them cross the trust boundary."""

from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404

from memory.actors import Actor, Agent, agent_named, require_authority
from memory.agent_memory.lessons import share_decision
from memory.context.block import require_within_budget
from memory.context.models import lock_memory
from memory.decisions.models import LESSONS, Decision
from memory.mirror.queueing import mirror_soon
from memory.records import Trust, check, origin_of
from projects.models import Project
from projects.people.audit.recording import record
from projects.refusals import Refusal


@transaction.atomic
def record_decision(
    actor: Actor,
    project: Project,
    *,
    agent_name: str = "",
    supersedes: Decision | None = None,
    **wording: str,
) -> Decision:
    require_authority(actor, project)
    if agent_name or isinstance(actor, Agent):
        agent_name = agent_named(actor, project, agent_name)
    decision = Decision(project=project, agent_name=agent_name, **wording, **origin_of(actor))
    enter(actor, decision, supersedes)
    return decision


@transaction.atomic
def enter(actor: Actor, decision: Decision, supersedes: Decision | None = None) -> None:
    """Add a new decision, in place of an older one if that is given."""
    require_authority(actor, decision.project)
    lock_memory(decision.project)
    decision.mark_approved(actor)
    decision.save_revision(str(actor))
    _share(actor, decision)
    record(actor, "decision.recorded", decision.project, decision.title, type=decision.type)
    if supersedes:
        revise_decision(actor, supersedes, superseded_by_id=decision.pk)
    if decision.is_binding:
        require_within_budget(decision.project)


@transaction.atomic
def revise_decision(
    actor: Actor, decision: Decision, *, expected_revision: int | None = None, **changes: Any
) -> None:
    """A lesson also takes the ``importance`` and ``tags`` of its memory."""
    require_authority(actor, decision.project)
    lock_memory(decision.project)
    decision.hold(expected_revision)
    before, weight = decision.snapshot, _weight(decision)
    if changes.get("superseded_by_id") is not None:
        changes.setdefault("status", Decision.Status.SUPERSEDED)
    for name in Decision.REVISED_FIELDS:
        setattr(decision, name, changes.get(name, before[name]))
    if decision.status != Decision.Status.SUPERSEDED:
        decision.superseded_by_id = None
    elif decision.superseded_by_id != before["superseded_by_id"]:
        _check_successor(decision)
    check(decision)
    ranking = {name: changes[name] for name in ("importance", "tags") if name in changes}
    if decision.snapshot == before:
        _share(actor, decision, **ranking)
        return
    decision.name_author(actor, before)
    decision.revision += 1
    decision.save_revision(str(actor))
    _share(actor, decision, **ranking)
    record(
        actor,
        "decision.revised",
        decision.project,
        decision.title,
        status=decision.status,
        revision=decision.revision,
    )
    if _weight(decision) > weight:  # A ledger that is already too long can always be cut down.
        require_within_budget(decision.project)


def restore_decision(
    actor: Actor, decision: Decision, revision: int, expected_revision: int | None = None
) -> None:
    earlier = get_object_or_404(decision.revisions, number=revision)
    revise_decision(actor, decision, expected_revision=expected_revision, **earlier.snapshot)


@transaction.atomic
def approve_decision(
    actor: Actor, decision: Decision, expected_revision: int | None = None
) -> None:
    """Vouch for a decision whose origin is unknown."""
    require_authority(actor, decision.project)
    lock_memory(decision.project)
    decision.hold(expected_revision)
    if decision.trust == Trust.APPROVED:
        return
    decision.mark_approved(actor)
    check(decision)
    decision.save()
    _share(actor, decision)
    record(actor, "decision.approved", decision.project, decision.title)
    if decision.is_binding:
        require_within_budget(decision.project)


def _check_successor(decision: Decision) -> None:
    """A successor is in force, so no chain of them can lead back to its start."""
    others = Decision.objects.filter(project=decision.project).in_force().exclude(pk=decision.pk)
    successor_id = decision.superseded_by_id
    if successor_id is not None and not others.filter(pk=successor_id).exists():
        raise Refusal(
            "invalid_successor",
            "A decision can only be superseded by another active decision of this project.",
            field="superseded_by_id",
        )


def _weight(decision: Decision) -> int:
    return len(decision.title + decision.content) if decision.is_binding else 0


def _share(actor: Actor, decision: Decision, **ranking: str) -> None:
    if decision.type in LESSONS and decision.trust == Trust.APPROVED:
        share_decision(actor, decision, **ranking)
    mirror_soon(decision.project, actor)
