"""Anyone on the team may propose. An owner or a Coordinator run disposes."""

from itertools import count
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from memory.actors import Actor, Agent, agent_named, require_authority, require_contributor
from memory.agent_memory.lessons import keep_for_author
from memory.agent_memory.models import Memory
from memory.context.models import lock_memory
from memory.decisions import ledger
from memory.decisions.models import (
    BOUNDARIES,
    LESSONS,
    MAX_SLUG,
    Decision,
    InboxEntry,
    InboxQuerySet,
)
from memory.mirror.queueing import mirror_soon
from memory.records import check, check_quota, origin_of
from projects.models import Project
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal

MAX_PROMOTED = 5


@transaction.atomic
def submit_entry(
    actor: Actor, project: Project, *, agent_name: str = "", slug: str = "", **wording: str
) -> InboxEntry:
    require_contributor(actor, project)
    entry = InboxEntry(project=project, slug=slug, **wording, **origin_of(actor))
    if isinstance(actor, Agent):
        check_quota(InboxEntry.objects.filter(run_id=actor.run_id))
        entry.root_run_id = actor.root_run_id
    if agent_name or isinstance(actor, Agent):
        entry.agent_name = agent_named(actor, project, agent_name)
    entry = file_entry(entry)
    mirror_soon(project, actor)
    return entry


def slug_stem(entry: InboxEntry) -> str:
    return slugify(entry.slug or entry.title)[: MAX_SLUG - 8].strip("-_") or "entry"


@transaction.atomic
def file_entry(entry: InboxEntry) -> InboxEntry:
    """Save a new entry under a free slug, or return its twin if that is already waiting."""
    lock_memory(entry.project)
    entry.slug = stem = slug_stem(entry)
    check(entry)
    entries = InboxEntry.objects.filter(project=entry.project)
    twins = entries.pending().filter(agent_name=entry.agent_name, **entry.wording, **entry.origin)
    if twin := twins.first():
        return twin
    taken = set(entries.filter(slug__startswith=stem).values_list("slug", flat=True))
    suffixes = count(2)
    while entry.slug in taken:
        entry.slug = f"{stem}-{next(suffixes)}"
    entry.save()
    return entry


@transaction.atomic
def merge_entry(
    actor: Actor, entry: InboxEntry, *, supersedes: Decision | None = None, **edits: str
) -> Decision:
    """Accept a proposal, as it is or with edits. The entry keeps the words that were proposed."""
    require_authority(actor, entry.project)
    _hold_pending(entry)
    decision = Decision(
        project=entry.project, agent_name=entry.agent_name, **entry.wording | edits, **entry.origin
    )
    decision.tidy()
    if any(getattr(decision, name) != getattr(entry, name) for name in Decision.WORDS):
        decision.origin = origin_of(actor)
    ledger.enter(actor, decision, supersedes)
    entry.decision = decision
    entry.memory = Memory.objects.filter(decision=decision).first()
    _resolve(entry, InboxEntry.Status.MERGED, str(actor))
    return decision


@transaction.atomic
def promote_own_entry(agent: Agent, entry_id: int) -> InboxEntry:
    """Put one of the Coordinator's boundaries to its run's review. It binds nobody yet.

    The Coordinator reads issues and other agents' reports, which could talk it into a rule.
    """
    require_authority(agent, agent.project)
    entries = InboxEntry.objects.filter(project=agent.project, run_id=agent.run_id)
    entry = entries.filter(pk=entry_id, agent_name=agent.name, **origin_of(agent)).first()
    if entry is None:
        raise Refusal("not_own_entry", f"Proposal {entry_id} is not one that you made in this run.")
    if entry.type not in BOUNDARIES:
        raise Refusal("not_a_boundary", "Only an architectural or scope proposal can be promoted.")
    _hold_pending(entry)
    if entries.promoted_in(agent.run_id).exclude(pk=entry.pk).count() >= MAX_PROMOTED:
        raise Refusal("too_many_promoted", f"A run can promote {MAX_PROMOTED} proposals.")
    entry.is_promoted = True
    entry.save(update_fields=["is_promoted"])
    return entry


@transaction.atomic
def reject_entry(actor: Actor, entry: InboxEntry, reason: str = "") -> None:
    require_authority(actor, entry.project)
    _hold_pending(entry)
    entry.rejection_reason = reason
    _resolve(entry, InboxEntry.Status.REJECTED, str(actor))
    record(actor, "decision.rejected", entry.project, entry.title)
    mirror_soon(entry.project, actor)


@transaction.atomic
def merge_lessons_of_run(project: Project, run_id: UUID) -> list[InboxEntry]:
    """The Scribe's share of the inbox. It grants no trust, so it needs no authority."""
    lock_memory(project)
    lessons = list(left_to_scribe(project, run_id).order_by("pk"))
    for entry in lessons:
        entry.memory = keep_for_author(entry)
        _resolve(entry, InboxEntry.Status.MERGED, "Scribe")
    return lessons


def left_to_scribe(project: Project, run_id: UUID) -> InboxQuerySet:
    """A run's lessons, except those of the built-in members, which wait for an owner.

    What the Coordinator or the safety gate remembers bears on every agent's work, and both read
    what other agents write. One of those could otherwise talk them into keeping a rule.
    """
    built_ins = project.members.filter(is_built_in=True).values("name")
    lessons = InboxEntry.objects.filter(project=project, root_run_id=run_id, type__in=LESSONS)
    return lessons.pending().exclude(agent_name__in=built_ins)


def _hold_pending(entry: InboxEntry) -> None:
    lock_memory(entry.project)
    entry.refresh_from_db()
    if entry.status != InboxEntry.Status.PENDING:
        message = f"This proposal was already {entry.status} by {entry.resolved_by}."
        raise Conflict("entry_already_resolved", message)


def _resolve(entry: InboxEntry, status: InboxEntry.Status, by: str) -> None:
    entry.status, entry.resolved_by, entry.resolved_at = status, by, timezone.now()
    check(entry)
    entry.save()
