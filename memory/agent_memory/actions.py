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
from memory.agent_memory.models import SHARED_TAG, Importance, Memory, split_tags
from memory.decisions.models import Decision, InboxEntry
from memory.mirror.queueing import mirror_soon
from memory.records import MAX_CONTENT, Trust, check, check_quota, origin_of
from projects.models import Project
from projects.people.audit.recording import record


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
    _save_revision(memory, str(actor))
    mirror_soon(project, actor)
    return memory


@transaction.atomic
def edit_memory(
    actor: Actor, memory: Memory, *, expected_revision: int | None = None, **changes: str
) -> None:
    """An approval holds for the revision that was approved, and for no later one."""
    _require_keeper(actor, memory)
    memory.hold(expected_revision)
    before = memory.snapshot
    for name in Memory.REVISED_FIELDS:
        setattr(memory, name, changes.get(name, before[name]))
    _tidy(memory)
    if memory.snapshot == before:
        return
    if memory.trust == Trust.APPROVED:
        memory.trust, memory.approved_by, memory.approved_at = Trust.PENDING, "", None
    memory.revision += 1
    _save_revision(memory, str(actor))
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
    memory.hold(expected_revision)
    if memory.trust != Trust.APPROVED:
        memory.mark_approved(actor)
        memory.save()
        record(actor, "memory.approved", memory.project, memory, agent=memory.agent_name)
        mirror_soon(memory.project, actor)


@transaction.atomic
def archive_memory(actor: Actor, memory: Memory, *, archived: bool = True) -> None:
    """Archived memory reaches nobody. Bringing it back gives it its reach again."""
    if archived:
        _require_keeper(actor, memory)
    else:
        require_authority(actor, memory.project)
    memory.hold()
    memory.is_archived = archived
    memory.save()
    record(
        actor,
        "memory.archived" if archived else "memory.unarchived",
        memory.project,
        memory,
        agent=memory.agent_name,
    )
    mirror_soon(memory.project, actor)


def keep_for_author(entry: InboxEntry) -> Memory:
    """The Scribe's merge of a lesson: its author has it at once, and the others on approval."""
    memory = _lesson(entry)
    memory.trust = Trust.PENDING
    _save_revision(memory, entry.author)
    return memory


def share_decision(actor: Actor, decision: Decision) -> None:
    """Keep the memory that carries an accepted lesson in step with the ledger."""
    carrier = Memory.objects.select_for_update().filter(decision=decision).first()
    memory, content = carrier or _lesson(decision), _wording(decision)
    memory.decision = decision
    memory.is_archived = decision.status != Decision.Status.ACTIVE
    if carrier is None or carrier.content != content:
        memory.content = content
        memory.revision += int(carrier is not None)
        memory.mark_approved(actor)
        _save_revision(memory, str(actor))
    else:
        memory.save()


def _lesson(source: InboxEntry | Decision) -> Memory:
    return Memory(
        project=source.project,
        agent_name=source.agent_name or source.author[:60],
        type=source.type,
        importance=Importance.HIGH,
        content=_wording(source),
        tags=SHARED_TAG,
        **source.origin,
    )


def _wording(source: InboxEntry | Decision) -> str:
    titled = f"{source.title}\n\n{source.content}"
    repeats = source.content.startswith(source.title)
    return source.content if repeats or len(titled) > MAX_CONTENT else titled


def _require_keeper(actor: Actor, memory: Memory) -> None:
    require_contributor(actor, memory.project)
    if isinstance(actor, Agent):
        agent_named(actor, memory.project, memory.agent_name)


def _tidy(memory: Memory) -> None:
    memory.tags = ",".join(split_tags(memory.tags))
    check(memory)


def _save_revision(memory: Memory, author: str) -> None:
    _tidy(memory)
    memory.save()
    memory.revisions.create(number=memory.revision, snapshot=memory.snapshot, author=author)
