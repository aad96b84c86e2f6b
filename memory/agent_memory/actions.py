"""Every write to an agent's memory."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.shortcuts import get_object_or_404

from memory.actors import (
    Actor,
    Agent,
    agent_named,
    is_ordinary_agent,
    require_authority,
    require_contributor,
)
from memory.agent_memory.lessons import ledger_wording
from memory.agent_memory.models import SHARED_TAG, Importance, Memory
from memory.context.models import lock_memory
from memory.decisions.ledger import revise_decision
from memory.decisions.models import Decision
from memory.mirror.queueing import mirror_soon
from memory.records import Trust, check_quota, origin_of
from projects.models import Project
from projects.people.audit.recording import record
from projects.refusals import Conflict


@transaction.atomic
def record_memory(
    actor: Actor,
    project: Project,
    *,
    content: str,
    agent_name: str = "",
    type: str = Memory.Type.LEARNING,
    importance: str = Importance.MEDIUM,
    tags: str = "",
) -> Memory:
    """New memory is pending whoever wrote it, so it informs its own agent alone."""
    require_contributor(actor, project)
    if isinstance(actor, Agent):
        check_quota(Memory.objects.filter(run_id=actor.run_id))
    memory = Memory(
        project=project,
        agent_name=agent_named(actor, project, agent_name),
        type=type,
        importance=importance,
        content=content,
        tags=tags,
        trust=Trust.PENDING,
        **origin_of(actor),
    )
    memory.save_revision(str(actor))
    mirror_soon(project, actor)
    return memory


@transaction.atomic
def edit_memory(
    actor: Actor, memory: Memory, *, expected_revision: int | None = None, **changes: str
) -> None:
    """An approval holds for the revision that was approved, and for no later one."""
    _require_keeper(actor, memory)
    _hold(memory, expected_revision)
    before = memory.snapshot
    for name in Memory.REVISED_FIELDS:
        setattr(memory, name, changes.get(name, before[name]))
    memory.tidy()
    if memory.snapshot == before:
        return
    if decision := memory.decision:
        if memory.type not in (before["type"], decision.type) or SHARED_TAG not in memory.tag_list:
            raise Conflict(
                "memory_follows_decision",
                f"An accepted lesson keeps its type and the tag {SHARED_TAG}. "
                "To take it from the agents, archive it.",
            )
        _revise_lesson(actor, memory, decision)
        return
    memory.name_author(actor, before)
    if memory.trust == Trust.APPROVED:
        memory.trust, memory.approved_by, memory.approved_at = Trust.PENDING, "", None
    memory.revision += 1
    memory.save_revision(str(actor))
    mirror_soon(memory.project, actor)


def restore_memory(
    actor: Actor, memory: Memory, revision: int, expected_revision: int | None = None
) -> None:
    if is_ordinary_agent(actor):  # It may not read earlier revisions, so it may not revive one.
        raise PermissionDenied("An agent cannot restore a revision.")
    earlier = get_object_or_404(memory.revisions, number=revision)
    edit_memory(actor, memory, expected_revision=expected_revision, **earlier.snapshot)


@transaction.atomic
def approve_memory(actor: Actor, memory: Memory, expected_revision: int | None = None) -> None:
    require_authority(actor, memory.project)
    _hold(memory, expected_revision)
    if memory.trust != Trust.APPROVED:
        memory.mark_approved(actor)
        memory.save()
        if memory.decision:  # Release 0.1.0 let the two differ.
            _revise_lesson(actor, memory, memory.decision)
        record(actor, "memory.approved", memory.project, memory, agent=memory.agent_name)
        mirror_soon(memory.project, actor)


@transaction.atomic
def archive_memory(actor: Actor, memory: Memory, *, archived: bool = True) -> None:
    """Archived memory reaches nobody. Bringing it back gives it its reach again."""
    if archived:
        _require_keeper(actor, memory)
    else:
        require_authority(actor, memory.project)
    _hold(memory)
    if memory.decision is None:
        memory.is_archived = archived
        memory.save()
    elif memory.is_archived != archived:
        status = Decision.Status.ARCHIVED if archived else Decision.Status.ACTIVE
        revise_decision(actor, memory.decision, status=status)
        memory.refresh_from_db()
    record(
        actor,
        "memory.archived" if archived else "memory.unarchived",
        memory.project,
        memory,
        agent=memory.agent_name,
    )
    mirror_soon(memory.project, actor)


def _require_keeper(actor: Actor, memory: Memory) -> None:
    if memory.decision_id:
        require_authority(actor, memory.project)
    require_contributor(actor, memory.project)
    if isinstance(actor, Agent) and not memory.decision_id:
        agent_named(actor, memory.project, memory.agent_name)


def _hold(memory: Memory, expected_revision: int | None = None) -> None:
    """The ledger's lock comes before that of a memory which follows the ledger."""
    if memory.decision_id:
        lock_memory(memory.project)
    memory.hold(expected_revision)


def _revise_lesson(actor: Actor, memory: Memory, decision: Decision) -> None:
    """Write what ``memory`` now says to the ledger, which hands it back."""
    wording = ledger_wording(decision, memory.content)
    ranking = {"importance": memory.importance, "tags": memory.tags}
    revise_decision(actor, decision, expected_revision=None, **wording, **ranking)
    memory.refresh_from_db()
